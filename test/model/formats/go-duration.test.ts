import { expect, test } from "@jest/globals";
import { parseGoDuration, repairGoDuration } from "../../../src/model/formats/go-duration.js";

test.each([
  ["0", 0],
  ["1h30m", 5400e9],
  ["-1.5s", -1.5e9],
  ["+.5ms", 5e5],
  ["1.m", 60e9],
  ["2µs3ns", 2003],
  ["0.1ns", 0],
])("reads %j", (text, nanos) => {
  expect(parseGoDuration(text)).toBe(nanos);
});

test.each(["", "-", "10", "1d", "1H", "1h 30m", " 1s", ".s", "1min", "1h30", "1e3s", "3000000h"])(
  "rejects %j",
  (text) => {
    expect(parseGoDuration(text)).toBeUndefined();
  },
);

test.each([
  ["10 minutes", "10m"],
  ["1d 2h", "26h"],
  ["1H 30min", "1h30m"],
  ["0.1d", "2.4h"],
  ["1M", undefined],
  ["0 s", undefined],
  ["5m or so", undefined],
])("repairs %j as %j", (text, repaired) => {
  expect(repairGoDuration(text)).toBe(repaired);
});
