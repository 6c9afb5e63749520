import { expect, test } from "@jest/globals";
import { Version } from "../../../src/model/formats/version.js";
import { isRayIn, RAY_FACTS } from "../../../src/model/ray/releases.js";
import { errorIfVerified } from "../../../src/rules/shared/ray-releases.js";

test.each([
  ["configErrors", "2.38.9", false],
  ["configErrors", "2.39.0", true],
  ["configErrors", "2.58.3", true],
  ["configErrors", "2.59.0", false],
  ["removedFlags", "2.52.0", false],
  ["removedFlags", "3.0.0", true],
])("%s on Ray %s: %s", (fact, version, applies) => {
  expect(isRayIn(Version.of(version), RAY_FACTS[fact])).toBe(applies);
});

test.each([
  ["2.56.0", "startErrors", "Ray 2.0 to 2.54, and the image runs 2.56.0."],
  ["", "pydantic2", "Ray 2.58, and the image doesn't show which release it runs."],
])("an error on Ray %j, outside %s, is a warning that says why", (version, fact, reason) => {
  expect(errorIfVerified({ message: "It exits." }, Version.parse(version), RAY_FACTS[fact])).toEqual({
    severity: "warning",
    message: `It exits. This is only a warning because it was verified for ${reason}`,
  });
});

test("an error within its range stays as it is", () => {
  const report = { message: "It exits." };
  expect(errorIfVerified(report, Version.of("2.54.1"), RAY_FACTS.startErrors)).toBe(report);
});
