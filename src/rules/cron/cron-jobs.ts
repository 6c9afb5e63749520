import { at, atPath, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { readSchedule, repairSchedule, splitTimeZone } from "../../model/formats/cron.js";
import { isTimeZone, repairTimeZone } from "../../model/formats/time-zones.js";
import { isGateOn } from "../../model/kuberay/gates.js";
import type { CronJobSpec } from "../../model/kuberay/schema/job-spec.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { type Context, type Rule, type RuleTable, safeFix, set, unsafeFix, writeFix } from "../rule.js";
import { gateAdvice, reject } from "../shared/rejection.js";

const SETTINGS = "kuberay:\n  featureGates:\n    RayCronJob: true";
const ZONE_ADVICE = "Write a name from the IANA database, such as `Europe/Paris` or `UTC`.";

function onCronJob(visit: (spec: CronJobSpec, context: Context) => void): Rule["resource"] {
  return (resource, context) => {
    if (resource.kind === "RayCronJob") visit(resource.spec, context);
  };
}

function checkZone(zone: string | undefined, ref: Ref, rewritten: (zone: string) => string, context: Context): void {
  if (!zone || isTimeZone(zone)) return;
  const meant = repairTimeZone(zone);
  reject(context, {
    at: ref,
    problem: `${code(zone)} is not a time zone.`,
    advice: meant ? `Write ${code(meant)}.` : ZONE_ADVICE,
    fix: meant ? unsafeFix(`Write ${code(meant)}`, set(ref, rewritten(meant))) : undefined,
  });
}

export const cronJobs: RuleTable = {
  title: "Cron jobs",
  references: ["kuberay:ray-operator/controllers/ray/utils/validation.go"],
  rules: [
    {
      id: "cron/feature-gate-off",
      severity: "warning",
      summary: "The operator doesn't run RayCronJobs",
      explanation:
        "The API server takes a RayCronJob, but the operator only acts on it with the gate `RayCronJob`, which is off by default. State the gates that you run with as `kuberay.featureGates`. Where the gate is stated to be off, this is an error.",
      references: ["kuberay:ray-operator/main.go"],
      example: {
        files: {
          "ray.yaml":
            'apiVersion: ray.io/v1\nkind: RayCronJob\nmetadata:\n  name: nightly\nspec:\n  schedule: "0 3 * * *"\n  jobTemplate:\n    entrypoint: python -m report\n    clusterSelector:\n      ray.io/cluster: shared\n',
        },
        bad: { ".github/ray-review.yml": 'kuberay:\n  version: "1.7"\n' },
        good: { ".github/ray-review.yml": 'kuberay:\n  version: "1.7"\n  featureGates:\n    RayCronJob: true\n' },
      },
      resource: onCronJob((_spec, context) => {
        const { kuberay, report } = context;
        const isStated = has(kuberay.featureGates, "RayCronJob");
        if (isGateOn("RayCronJob", context.kuberay) || (kuberay.newerThanKnown && !isStated)) return;
        report({
          at: atPath(["kind"]),
          severity: isStated ? "error" : "warning",
          message: `A RayCronJob needs the feature gate \`RayCronJob\`, which is ${isStated ? "switched off" : "off by default"}. Without it the object is stored and no job ever starts. ${gateAdvice("RayCronJob")}`,
        });
      }),
    },
    {
      id: "cron/invalid-schedule",
      severity: "error",
      summary: "The operator cannot read the schedule",
      explanation:
        "A schedule has five fields: minute, hour, day of the month, month and day of the week. Each is a list of numbers, ranges and steps, or `*` or `?`. Months and weekdays also go by their first three letters. Sunday is 0, never 7; there are no seconds, years, `L`, `W` or `#`. It can also be `@hourly`, `@daily`, `@midnight`, `@weekly`, `@monthly`, `@yearly`, `@annually`, or `@every` with a duration such as `1h30m`.",
      references: ["kuberay:ray-operator/controllers/ray/utils/validation.go", "cron:parser.go"],
      example: { in: "cronJob", settings: SETTINGS, bad: 'schedule: "0 3 * * 7"', good: 'schedule: "0 3 * * 0"' },
      resource: onCronJob((spec, context) => {
        const { zone, times } = splitTimeZone(spec.schedule);
        const schedule = readSchedule(times);
        if (!("fault" in schedule)) return;
        const repaired = repairSchedule(times);
        const meant = repaired && (zone === undefined ? repaired : spec.schedule.replace(/ .*/s, ` ${repaired}`));
        const ref = at(spec, "schedule");
        reject(context, {
          at: ref,
          problem: `The schedule ${schedule.fault}.`,
          advice: meant ? `Write ${code(meant)}.` : "Write standard cron, such as `30 2 * * MON-FRI`.",
          fix: writeFix(ref, meant),
        });
      }),
    },
    {
      id: "cron/misleading-schedule",
      severity: "warning",
      summary: "The schedule is valid, but doesn't run when it seems to",
      explanation:
        "A step counts within its own field, so `*/90` in the minutes runs every hour; `@every 90m` runs every 90 minutes. And where no date matches, as for 30 February, the operator takes the job to be overdue and starts it. To stop a RayCronJob, set `suspend: true`.",
      references: ["cron:parser.go", "kuberay:ray-operator/controllers/ray/raycronjob_controller.go"],
      example: { in: "cronJob", settings: SETTINGS, bad: 'schedule: "*/90 * * * *"', good: 'schedule: "@every 90m"' },
      resource: onCronJob((spec, { report }) => {
        const schedule = readSchedule(splitTimeZone(spec.schedule).times);
        if ("fault" in schedule) return;
        const { isEverDue, overlongStep: overlong } = schedule;
        const ref = at(spec, "schedule");
        if (!isEverDue && !spec.suspend)
          report({
            at: ref,
            message:
              "No date matches this schedule. The operator takes that for overdue, and starts a job at once. Correct the date, or set `suspend: true` to run nothing.",
          });
        else if (overlong)
          report({
            at: ref,
            message: `A step counts within its own field, so a step of ${overlong.step} only ever matches ${overlong.only} as the ${overlong.field}. For a fixed interval, write \`@every\` and a duration such as \`90m\`.`,
          });
      }),
    },
    {
      id: "cron/unknown-time-zone",
      severity: "error",
      summary: "The time zone doesn't exist",
      explanation:
        "The operator looks the zone up in the IANA database, where case matters. Offsets such as `+02:00` and most abbreviations, such as `PST`, are not in it.",
      example: { in: "cronJob", settings: SETTINGS, bad: "timeZone: europe/paris", good: "timeZone: Europe/Paris" },
      resource: onCronJob((spec, context) => {
        known(() => checkZone(spec.timeZone, at(spec, "timeZone"), (zone) => zone, context));
        if (context.kuberay.version.atLeast("1.7")) return;
        const { zone, times } = splitTimeZone(spec.schedule);
        checkZone(zone, at(spec, "schedule"), (meant) => `CRON_TZ=${meant} ${times}`, context);
      }),
    },
    {
      id: "cron/time-zone-in-schedule",
      severity: "error",
      summary: "The schedule starts with a time zone",
      explanation:
        "KubeRay 1.6 takes `TZ=` or `CRON_TZ=` in front of the schedule. KubeRay 1.7 refuses both and adds the field `timeZone`, so move the zone together with that upgrade.",
      example: {
        in: "cronJob",
        settings: SETTINGS,
        bad: 'schedule: "CRON_TZ=Europe/Paris 0 3 * * *"',
        good: 'schedule: "0 3 * * *"\ntimeZone: Europe/Paris',
      },
      resource: onCronJob((spec, context) => {
        const { zone, times } = splitTimeZone(spec.schedule);
        if (zone === undefined) return;
        const ref = at(spec, "schedule");
        const canMove = context.kuberay.version.atLeast("1.7") && known(() => (spec.timeZone ?? zone) === zone);
        reject(context, {
          at: ref,
          since: "1.7",
          problem: "The schedule starts with a time zone.",
          advice: "The zone then goes in `timeZone`.",
          fix: canMove ? safeFix("Move it to `timeZone`", set(ref, times), set(at(spec, "timeZone"), zone)) : undefined,
        });
      }),
    },
  ],
};
