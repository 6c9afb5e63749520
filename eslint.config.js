import fs from "node:fs";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import { createNodeResolver, importX } from "eslint-plugin-import-x";
import tseslint from "typescript-eslint";

/** The direction of imports: what each folder of `src/` may know of, beside `data/`. */
const MAY_IMPORT = {
  data: [],
  yaml: [],
  repo: ["yaml"],
  model: [],
  config: ["yaml", "repo", "model"],
  sources: ["yaml", "repo", "model"],
  rules: ["model"],
  engine: ["yaml", "repo", "model", "config", "sources", "rules"],
  report: ["model", "rules"],
  github: ["repo", "sources", "report"],
  review: ["repo", "config", "sources", "engine", "report", "github"],
};
const FOLDERS = [...Object.keys(MAY_IMPORT), "app", "cli"];
const NO_GITHUB = { regex: "^(@octokit/|probot$)", message: "The core knows nothing of GitHub." };

const RULE_FOLDERS = fs
  .readdirSync(new URL("src/rules", import.meta.url), { withFileTypes: true })
  .flatMap((entry) => (entry.isDirectory() ? entry.name : []));

const zones = [
  ...Object.entries(MAY_IMPORT).map(([folder, allowed]) => ({
    target: `src/${folder}`,
    from: FOLDERS.filter((other) => ![folder, "data", ...allowed].includes(other)).map((other) => `src/${other}`),
    message: `${folder}/ may import only: ${["data", ...allowed].join(", ")}.`,
  })),
  ...RULE_FOLDERS.map((family) => ({
    target: `src/rules/${family}`,
    from: "src/rules",
    except: [...new Set([family, "shared", "rule.ts"])],
    message: "No rule family imports another. Put a fact in model/, and a helper that reports in rules/shared/.",
  })),
];

export default defineConfig(
  { ignores: ["dist", ".tools", "coverage"] },
  js.configs.recommended,
  {
    files: ["**/*.{js,mjs,cjs}"],
    rules: { "no-undef": "off", "no-unused-vars": ["error", { ignoreRestSiblings: true }] },
  },
  { files: ["test/**/*.ts"], extends: [tseslint.configs.recommended] },
  {
    files: ["src/**/*.ts"],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    plugins: { "import-x": importX },
    settings: {
      "import-x/extensions": [".ts"],
      "import-x/resolver-next": [createNodeResolver({ extensionAlias: { ".js": [".ts", ".js"] } })],
    },
    rules: {
      "import-x/no-restricted-paths": ["error", { basePath: import.meta.dirname, zones }],
      "import-x/no-cycle": ["error", { ignoreExternal: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      // A rule's hook ends early with `return report(…)`.
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
      "max-lines": ["error", 320],
    },
  },
  { files: ["src/model/kubernetes/generated/**"], rules: { "max-lines": "off" } },
  {
    files: ["src/**"],
    ignores: ["src/{github,app,cli}/**"],
    rules: { "no-restricted-imports": ["error", { patterns: [NO_GITHUB] }] },
  },
);
