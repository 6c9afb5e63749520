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
      const one = (env: RuntimeEnv | undefined, inherited?: RuntimeEnv): void =>
        env && visit({ env, inherited, isInServe: true, outcome: APPLICATION_FAILS }, context);
      eachModel(context, (model) => one(model.runtime_env));
      eachApplication(context, (app) => {
        const own = known(() => app.runtime_env);
        known(() => one(own));
        each(app.deployments, (deployment) => one(deployment.ray_actor_options?.runtime_env, own));
      });
    },
  };
}
