import { testRule } from "../../support/harness.js";
import { inMl, object, SERVED, together, withCode } from "../../support/neighbours.js";

const IMPORT = "import_path: app:entry";
const BARE = ["headPod", "volumes: (left out)"];
const ending = (code) => SERVED.replace("entry = Ranker.bind()\n", code);
const of = (...args) => ({ files: withCode(...args) });

testRule("code/module-not-delivered", {
  reports: {
    "a volume that starts empty": {
      text: inMl("RayService", "headPod", "volumes:\n  - {name: logs, emptyDir: {}}"),
      line: IMPORT,
    },
  },
  quiet: {
    "Ray's own builder": { text: inMl("RayService", ...BARE).replace("app:entry", "ray.serve.llm:build_openai_app") },
    "a package": { text: inMl("RayService", ...BARE).replace(IMPORT, `${IMPORT}\n        runtime_env: {pip: [app]}`) },
    "an init container that fills a volume": {
      text: inMl(
        "RayService",
        "headPod",
        "volumes:\n  - {name: code, emptyDir: {}}\ninitContainers:\n  - {name: clone, image: alpine/git}",
      ),
    },
    "a misplaced key that was meant to bring it": { text: inMl("RayService", ...BARE, "head", "volumes: []") },
  },
});

testRule("code/missing-attribute", {
  reports: {
    "one that only a script defines": {
      ...of(ending('if __name__ == "__main__":\n    entry = Ranker.bind()\n')),
      line: IMPORT,
    },
    "a local of a function": { ...of(ending("def main():\n    entry = Ranker.bind()\n")), line: IMPORT },
    "the dotted form, in a file with CRLF and a byte order mark": {
      ...of(`\ufeff${SERVED.replaceAll("\n", "\r\n")}`, "", "app.graph"),
      line: "import_path: app.graph",
      message: "(`app.py:7`)",
      fixed: "import_path: app.entry",
    },
  },
  quiet: {
    "an import": of(ending("from graphs import ranker as entry\n")),
    "a branch": of(ending("try:\n    import gpu\nexcept ImportError:\n    entry, other = Ranker.bind(), 1\n")),
    "a global": of(ending("def build():\n    global entry\n    entry = Ranker.bind()\n")),
    "a star import": of(ending("from graphs import *\n")),
    "names that are made as it runs": of(ending('globals()["entry"] = Ranker.bind()\n')),
    "code that doesn't parse": of(ending("def (:\n")),
    "a file that no Dockerfile copies": {
      files: { ...withCode(ending("")), Dockerfile: "FROM rayproject/ray:2.56.0\nCOPY other.py .\n" },
    },
    "two files of that name": { files: { ...withCode(ending("")), "old/app.py": ending("") } },
    "an archive of other code": of(ending(""), "runtime_env: {working_dir: 's3://code/app.zip'}"),
  },
});

testRule("code/not-an-application", {
  reports: {
    "a deployment that is not bound": {
      ...of(SERVED, "", "app:Ranker"),
      line: "import_path: app:Ranker",
      message: "`.bind()`",
    },
    "`args` for a bound application": { ...of(SERVED, "args: {days: 3}"), line: IMPORT, message: "takes no `args`" },
    "a builder without a parameter": {
      ...of(ending("def entry():\n    return Ranker.bind()\n")),
      line: IMPORT,
      message: "0 parameters",
    },
  },
  quiet: {
    "a parameter with a type and a default": of(
      ending("def entry(args: Dict[str, int] = DEFAULTS):\n    return Ranker.bind()\n"),
    ),
    "a decorated builder": of(ending("@inject\ndef entry(args, client):\n    return Ranker.bind()\n")),
  },
});

const configuring = (name) => `deployments:\n  - name: ${name}`;

testRule("code/missing-deployment", {
  reports: {
    "the class's name where the decorator gives another": {
      ...of(
        SERVED.replace("@serve.deployment", '@serve.deployment(num_replicas=2, name="search")'),
        configuring("Ranker"),
      ),
      line: "- name: Ranker",
      fixed: "- name: search",
    },
  },
  quiet: {
    "a name from `options`": of(ending('entry = Ranker.options(name="fast").bind()\n'), configuring("fast")),
    "a name that is computed": of(ending('entry = Ranker.options(name=f"{KIND}").bind()\n'), configuring("fast")),
    "a deployment of another module": of(
      ending("from models import Model\nentry = Ranker.bind(Model.bind())\n"),
      configuring("Model"),
    ),
    "an application of another module": of(
      ending("from models import build\nmodel = build()\nentry = Ranker.bind(model)\n"),
      configuring("Model"),
    ),
    "the number that Serve adds": of(SERVED, configuring("Ranker_1")),
  },
});

const CODE = object("ConfigMap", "code", { data: { "train.py": "", "eval.py": "" } });
const running = (job, mount = "mountPath: /app", items = "") =>
  together(
    inMl(
      "RayJob",
      "job",
      job,
      "headContainer",
      `volumeMounts:\n  - {name: code, ${mount}}`,
      "headPod",
      `volumes:\n  - {name: code, configMap: {name: code${items}}}`,
    ),
    CODE,
  );

testRule("code/missing-script", {
  reports: {
    "a key that `items` leaves out": {
      ...running(
        "entrypoint: python /app/eval.py",
        undefined,
        ", items: [{key: train.py, path: a.py}, {key: train.py, path: b.py}]",
      ),
      line: "entrypoint: python /app/eval.py",
    },
  },
  quiet: {
    "a script outside the mount": running("entrypoint: python /home/ray/tune.py"),
    "a mount of one file": running("entrypoint: python /app/tune.py", "mountPath: /app/train.py, subPath: train.py"),
    "a relative path": running("entrypoint: python tune.py"),
  },
});
