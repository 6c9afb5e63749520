import { expect, test } from "@jest/globals";
import { isTimeZone, repairTimeZone } from "../../../src/model/formats/time-zones.js";

test.each(["UTC", "Local", "CET", "Asia/Kolkata", "Asia/Calcutta", "Etc/GMT+5", "America/Argentina/Salta"])(
  "knows %s",
  (name) => {
    expect(isTimeZone(name)).toBe(true);
  },
);

test.each([
  ["asia/kolkata", "Asia/Kolkata"],
  ["America/New York", "America/New_York"],
  ["Europe/Berln", "Europe/Berlin"],
  ["Tokyo", "Asia/Tokyo"],
  ["PST", undefined],
  ["+02:00", undefined],
  ["Etc/GMT+15", undefined],
  ["Mars/Olympus", undefined],
])("rejects %s, and suggests %s", (name, meant) => {
  expect([isTimeZone(name), repairTimeZone(name)]).toEqual([false, meant]);
});
