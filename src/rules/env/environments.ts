import { each, known } from "../../model/kubernetes/unknown.js";
import type { Context, Hooks } from "../rule.js";
import { APPLICATION_FAILS, JOB_FAILS } from "../shared/reading/document.js";
import { jobEnvironmentOf, type RuntimeEnv } from "../shared/reading/runtime-env.js";
import { eachApplication, eachModel } from "../shared/reading/serve-config.js";

export interface RuntimeEnvUse {
  env: RuntimeEnv;
  /** The application's, which a deployment's environment overrides key by key. */
  inherited?: RuntimeEnv;
  isInServe: boolean;
  /** It is under an application's `args`, which Serve's schema doesn't look into. */
  isInArguments?: true;
  outcome: string;
}

/** Hooks that visit every runtime environment: a job's, an application's, a deployment's and a model's. */
export function forEachEnvironment(
  visit: (environment: RuntimeEnvUse, context: Context) => void,
): Pick<Hooks, "job" | "service"> {
  return {
    job(_job, context) {
      const { env } = jobEnvironmentOf(context);
      if (env) visit({ env, isInServe: false, outcome: JOB_FAILS }, context);
    },
    service(_service, context) {
      const one = (env: RuntimeEnv | undefined, inherited?: RuntimeEnv, isInArguments?: true): void =>
        env && visit({ env, inherited, isInServe: true, isInArguments, outcome: APPLICATION_FAILS }, context);
      eachModel(context, (model) => {
        known(() => one(model.runtime_env, undefined, true));
        one(model.deployment_config?.ray_actor_options?.runtime_env, undefined, true);
      });
      eachApplication(context, (app) => {
        const own = known(() => app.runtime_env);
        known(() => one(own));
        each(app.deployments, (deployment) => one(deployment.ray_actor_options?.runtime_env, own));
      });
    },
  };
}
