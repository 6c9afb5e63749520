import { at, atPath, type Ref } from "../../data/ref.js";
import { code } from "../../data/words.js";
import { readSchedule, repairSchedule, splitTimeZone } from "../../model/formats/cron.js";
import { isTimeZone, repairTimeZone } from "../../model/formats/time-zones.js";
import { isGateEnabled } from "../../model/kuberay/gates.js";
import type { CronJobSpec } from "../../model/kuberay/schema/job-spec.js";
import { has, known } from "../../model/kubernetes/unknown.js";
import { type Context, type Rule, type RuleTable, safeFix, set, unsafeFix, writeFix } from "../rule.js";
import { gateAdvice, reject } from "../shared/rejection.js";

const SETTINGS = 'kuberay:\n  version: "1.7"\n  featureGates:\n    RayCronJob: true';
const ZONE_ADVICE = "Use a name from the IANA database, such as `Europe/Paris` or `UTC`.";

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
    problem: `${code(zone)} is not a valid time zone.`,
    advice: meant ? `Did you mean ${code(meant)}?` : ZONE_ADVICE,
    fix: meant ? unsafeFix(`Use ${code(meant)}`, set(ref, rewritten(meant))) : undefined,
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
        "The API server accepts a RayCronJob, but the operator only runs it with the gate `RayCronJob`, which is disabled by default. List your operator's gates in `kuberay.featureGates`. If the gate is explicitly disabled, this is an error.",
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
        const isSet = has(kuberay.featureGates, "RayCronJob");
        if (isGateEnabled("RayCronJob", context.kuberay) || (kuberay.newerThanKnown && !isSet)) return;
        report({
          at: atPath(["kind"]),
          severity: isSet ? "error" : "warning",
          message: `A RayCronJob requires the feature gate \`RayCronJob\`, which is ${isSet ? "disabled" : "disabled by default"}. Without it, the apply succeeds but no job ever starts. ${gateAdvice("RayCronJob")}`,
        });
      }),
    },
    {
      id: "cron/invalid-schedule",
      severity: "error",
      summary: "The operator cannot read the schedule",
      explanation:
        "A schedule has five fields: minute, hour, day of the month, month and day of the week. Each is a list of numbers, ranges and steps, or `*` or `?`. Months and weekdays can also be written as their first three letters. Sunday is 0, not 7. Seconds, years, `L`, `W` and `#` are not supported. A schedule can also be `@hourly`, `@daily`, `@midnight`, `@weekly`, `@monthly`, `@yearly`, `@annually`, or `@every` with a duration such as `1h30m`.",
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
          advice: meant ? `Did you mean ${code(meant)}?` : "Use standard cron syntax, such as `30 2 * * MON-FRI`.",
          fix: writeFix(ref, meant),
        });
      }),
    },
    {
      id: "cron/misleading-schedule",
      severity: "warning",
      summary: "The schedule is valid, but doesn't run when it seems to",
      explanation:
        "A step applies only within its own field, so `*/90` in the minutes runs every hour. Use `@every 90m` to run every 90 minutes. If no date matches, as for 30 February, the operator treats the job as overdue and starts it. To stop a RayCronJob, set `suspend: true`.",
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
              "No date matches this schedule. The operator treats it as overdue and starts a job immediately. Fix the date, or set `suspend: true` to run nothing.",
          });
        else if (overlong)
          report({
            at: ref,
            message: `A step applies only within its own field, so a step of ${overlong.step} matches only ${overlong.field} ${overlong.only}. For a fixed interval, use \`@every\` with a duration such as \`90m\`.`,
          });
      }),
    },
    {
      id: "cron/unknown-time-zone",
      severity: "error",
      summary: "The time zone doesn't exist",
      explanation:
        "The operator looks the zone up in the IANA database, which is case-sensitive. Offsets such as `+02:00` and most abbreviations, such as `PST`, are not in it.",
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
        "KubeRay 1.6 accepts `TZ=` or `CRON_TZ=` before the schedule. KubeRay 1.7 rejects both and adds the field `timeZone`, so move the zone there when you upgrade.",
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
          advice: "On those versions, set the zone in `timeZone`.",
          fix: canMove ? safeFix("Move it to `timeZone`", set(ref, times), set(at(spec, "timeZone"), zone)) : undefined,
        });
      }),
    },
  ],
};
