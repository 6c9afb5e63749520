import { testRule } from "../../support/harness.js";
import { on, withGate } from "../cluster/specs.js";

const cronJob = (version, yaml) => withGate("RayCronJob", on(version, "cronJob", yaml));
const schedule = (text) => `schedule: "${text}"`;
const scheduled = (version, text) => ({ ...cronJob(version, schedule(text)), line: schedule(text) });

testRule("cron/feature-gate-off", {
  reports: {
    "the default": { ...on("1.6", "cronJob", ""), line: "kind: RayCronJob" },
    "a gate that is switched off": {
      ...withGate("RayCronJob", on("1.7", "cronJob", ""), false),
      line: "kind: RayCronJob",
      severity: "error",
    },
  },
  quiet: { "a gate that is on": cronJob("1.6", "") },
});

testRule("cron/invalid-schedule", {
  reports: {
    "Sunday as 7": { ...scheduled("1.7", "0 3 * * 7"), fixed: schedule("0 3 * * 0") },
    "it after a time zone": { ...scheduled("1.6", "TZ=UTC 0 3 * * 7"), fixed: schedule("TZ=UTC 0 3 * * 0") },
    "the last day": { ...scheduled("1.7", "0 3 L * *"), message: "`L` as the day of the month" },
  },
  quiet: { "a placeholder": scheduled("1.7", "${SCHEDULE}") },
});

testRule("cron/misleading-schedule", {
  reports: {
    "a date that never comes": scheduled("1.7", "0 0 31 2 *"),
    "90 minutes": scheduled("1.7", "*/90 * * * *"),
  },
  quiet: { "a suspended job": cronJob("1.7", `${schedule("0 0 31 2 *")}\nsuspend: true`) },
});

testRule("cron/unknown-time-zone", {
  reports: {
    "the wrong case": { ...cronJob("1.7", "timeZone: utc"), line: "timeZone: utc", fixed: "timeZone: UTC" },
    "an abbreviation": { ...cronJob("1.7", "timeZone: PST"), line: "timeZone: PST" },
    "a prefix": { ...scheduled("1.6", "CRON_TZ=Europe/Pariss @daily"), fixed: schedule("CRON_TZ=Europe/Paris @daily") },
  },
  quiet: { "a link": cronJob("1.7", "timeZone: US/Pacific") },
});

testRule("cron/time-zone-in-schedule", {
  reports: {
    "a prefix": {
      ...scheduled("1.7", "TZ=Asia/Tokyo 0 3 * * *"),
      fixed: 'schedule: "0 3 * * *"\ntimeZone: Asia/Tokyo',
    },
    "the coming rejection": { ...scheduled("1.6", "CRON_TZ=Asia/Tokyo 0 3 * * *"), severity: "warning" },
  },
});
