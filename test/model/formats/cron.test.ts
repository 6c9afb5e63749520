import { expect, test } from "@jest/globals";
import { readSchedule, repairSchedule, splitTimeZone } from "../../../src/model/formats/cron.js";

test.each([
  "* * * * *",
  " 0  3\t* * * ",
  "0 3 ? * Mon-FRI",
  "5/15 0-23/2 1,15 jan-dec 0-6",
  "+5 03 * * *",
  "1,,2 * * * *",
  "*/60 */24 * * *",
  "0 0 29 2 *",
  "0 0 30 2 1",
  "@midnight",
  "@every 1h30m",
])("reads %j", (schedule) => {
  expect(readSchedule(schedule)).toEqual({ isEverDue: true });
});

test.each([
  ["", "0 fields"],
  ["0 0 3 * * *", "6 fields"],
  ["60 * * * *", "0 to 59"],
  ["* 24/2 * * *", "0 to 23"],
  ["* * 0 * *", "1 to 31"],
  ["* * * 13 *", "1 to 12"],
  ["* * * * 1-7", "0 to 6"],
  ["* 22-2 * * *", "wrap around"],
  ["*/0 * * * *", "at least 1"],
  ["* * * * 5#3", "not a number"],
  ["* * mon * *", "not a number"],
  ["1-2-3 * * * *", "not a number"],
  ["*/2/3 * * * *", "not a number"],
  ["@reboot", "descriptor"],
  ["@daily ", "descriptor"],
  ["@every 1d", "duration"],
])("rejects %j", (schedule, fault) => {
  expect(readSchedule(schedule)).toEqual({ fault: expect.stringContaining(fault) });
});

test.each(["0 0 30 2 *", "0 0 31 4,jun ?", "0 0 31 2-6/2 *", ", * * * *"])("%j is never due", (schedule) => {
  expect(readSchedule(schedule)).toEqual({ isEverDue: false });
});

test.each([
  ["0 3 * * 1-7", "0 3 * * 0-6"],
  ["0 3 * * 5-7", "0 3 * * 5-6,0"],
  ["0 3 * * SAT-SUN", "0 3 * * SAT,SUN"],
  ["0 3 * January Monday-Thurs", "0 3 * Jan Mon-Thu"],
  ["0 30 3 * * ?", "30 3 * * ?"],
  ["@Daily", "@daily"],
  ["hourly", "@hourly"],
  ["@every 2 days", "@every 48h"],
  ["0 3 * * ? *", undefined],
  ["0 0 3 ? * 2", undefined],
  ["30 0 3 * * *", undefined],
  ["0 25 * * *", undefined],
])("repairs %j as %j", (schedule, repaired) => {
  expect(repairSchedule(schedule)).toBe(repaired);
});

test("takes a time zone only from the very start", () => {
  expect(splitTimeZone("CRON_TZ=UTC  @daily")).toEqual({ zone: "UTC", times: "@daily" });
  expect(splitTimeZone("@daily TZ=UTC")).toEqual({ times: "@daily TZ=UTC" });
});
