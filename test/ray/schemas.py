"""Prints the flags of `ray start`, and the fields of each map that Ray reads, as the installed release declares them."""
import dataclasses, inspect, json

import oracle  # First, since it keeps Ray off the network.
import ray
from ray import serve
from ray.runtime_env import RuntimeEnv, RuntimeEnvConfig
from ray.serve import config, schema


def fields(owner, name):
    model = getattr(owner, name, None)
    if dataclasses.is_dataclass(model): return [field.name for field in dataclasses.fields(model)]
    return list(getattr(model, "model_fields", None) or getattr(model, "__fields__", []))


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "kwargs") and name[0] != "_"]


def llm(path):
    return oracle.module("ray.llm._internal." + path)


MODELS = [
    (schema, "ServeDeploySchema HTTPOptionsSchema gRPCOptionsSchema LoggingConfig ServeApplicationSchema DeploymentSchema RayActorOptionsSchema"),
    (config, "AutoscalingConfig AutoscalingPolicy RequestRouterConfig"),
    (llm("serve.core.configs.llm_config"), "LLMConfig ModelLoadingConfig CloudMirrorConfig LoraConfig CallbackConfig"),
    (llm("serve.engines.vllm.vllm_models"), "PlacementGroupConfig BundleConfig"),
    (llm("serve.core.ingress.builder"), "LLMServingArgs IngressClsConfig"),
    (llm("serve.serving_patterns.prefill_decode.builder"), "PDServingArgs ProxyClsConfig"),
    (llm("serve.serving_patterns.data_parallel.builder"), "DPOpenAiServingArgs"),
]

print(json.dumps({
    "ray": ray.__version__,
    "flags": [{"name": max(flag.opts, key=len)[2:], "choices": list(getattr(flag.type, "choices", []))} for flag in oracle.scripts.start.params],
    "accelerators": [value for name, value in vars(ray.util.accelerators.accelerators).items() if name[0] != "_"],
    "fields": {
        **{name: fields(owner, name) for owner, names in MODELS for name in names.split()},
        "RuntimeEnv": parameters(RuntimeEnv.__init__) + ["excludes"],
        "RuntimeEnvConfig": parameters(RuntimeEnvConfig.__init__),
        "deployment": parameters(serve.deployment),
    },
}))
