import { describe, expect, test } from "@jest/globals";
import { amountOf, ONE, parseQuantity, repairQuantity } from "../../../src/model/kubernetes/quantity.js";

describe("parseQuantity", () => {
  test.each([
    [2, 2n * ONE],
    ["1500m", 1_500_000_000n],
    [".5", ONE / 2n],
    ["5.", 5n * ONE],
    ["+1", ONE],
    ["-1", -ONE],
    ["1n", 1n],
    ["1u", 1000n],
    ["1k", 1000n * ONE],
    ["8G", 8n * 10n ** 9n * ONE],
    ["1E", 10n ** 18n * ONE],
    ["1.5Ki", 1536n * ONE],
    ["1Ei", 2n ** 60n * ONE],
    ["8e9", 8n * 10n ** 9n * ONE],
    ["1E3", 1000n * ONE],
    ["1e-3", 1_000_000n],
    [1e21, 10n ** 21n * ONE],
    ["9007199254740993", 9007199254740993n * ONE],
  ])("reads %p exactly", (text, nanos) => expect(parseQuantity(text)).toBe(nanos));

  test.each([
    ["0.0000000001", 1n],
    ["-0.0000000001", -1n],
    ["1e-999999999", 1n],
    ["0e-20", 0n],
  ])("rounds %p away from zero", (text, nanos) => expect(parseQuantity(text)).toBe(nanos));

  test("bounds the work on a huge exponent", () => expect(parseQuantity("1e999999999")).toBe(parseQuantity("1e100")));

  test.each([
    "",
    ".",
    "Gi",
    "8GB",
    "8gi",
    "8K",
    "8 Gi",
    " 8",
    "8\n",
    "1,5",
    "1_000",
    "0x10",
    "1e",
    "1e1.5",
    "1e3Gi",
    "--1",
  ])("rejects %p", (text) => expect(parseQuantity(text)).toBeUndefined());
});

test.each([
  ["500m", 0.5],
  ["-1500m", -1.5],
  ["2Gi", 2 ** 31],
  [3, 3],
  ["two", undefined],
  [undefined, undefined],
])("amountOf(%p) is %p", (quantity, amount) => expect(amountOf(quantity)).toBe(amount));

describe("repairQuantity", () => {
  test.each([
    ["8GB", "8G"],
    ["8GiB", "8Gi"],
    ["8 gi", "8Gi"],
    ["8g", "8G"],
    ["512mb", "512M"],
    ["512mi", "512Mi"],
    ["8000K", "8000k"],
    ["64kib", "64Ki"],
    [".5GB", ".5G"],
    [" 2 ", "2"],
    ["2 cores", "2"],
    ["1 vCPU", "1"],
    ["1gpu", "1"],
    ["500 m", "500m"],
    ["500 millicores", "500m"],
  ])("turns %p into %p", (text, meant) => {
    expect(repairQuantity(text)).toBe(meant);
    expect(parseQuantity(meant)).toBeDefined();
  });

  test.each(["", "lots", "8 Gigs", "1,5", "2-4", "50%"])("doesn't guess at %p", (text) =>
    expect(repairQuantity(text)).toBeUndefined(),
  );

  test("gives up on a long text without backtracking", () =>
    expect(repairQuantity(`1${" ".repeat(500_000)}!`)).toBeUndefined());
});
