import { ALONE, LONG } from "./test/suites/files.js";

const FILES = { quick: ["suites/*.suite.ts", ...ALONE], long: LONG };

export default {
  testEnvironment: "node",
  roots: ["<rootDir>/src", "<rootDir>/test"],
  testMatch: (FILES[process.env.TESTS] ?? ["**/*.test.ts"]).map((glob) => `<rootDir>/test/${glob}`),
  extensionsToTreatAsEsm: [".ts"],
  moduleNameMapper: { "^(\\.{1,2}/.*)\\.js$": "$1" },
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022", parser: { syntax: "typescript" } } }] },
  // Node never frees the modules of a finished test file, so a worker is replaced once it has grown.
  workerIdleMemoryLimit: "700MB",
  maxWorkers: 2,
  testTimeout: 60_000,
};
