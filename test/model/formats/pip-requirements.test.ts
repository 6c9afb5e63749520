import { expect, test } from "@jest/globals";
import { rayClausesExcluding } from "../../../src/model/formats/pip-requirements.js";
import { Version } from "../../../src/model/formats/version.js";

const excluding = (line, running = "2.9.0") => rayClausesExcluding(line, Version.of(running));

test.each(["==2.9.0rc1", "==2.9.0.post1", "==2.8.*", "~=2.8.1", "!=2.9", ">2.9", ">=2.0, <2.9", "===2.9", "<2.9.0rc1"])(
  "`ray[tune]%s` excludes 2.9.0",
  (clauses) => expect(excluding(`ray[tune]${clauses}`)).toBe(clauses),
);

test.each(["", "==2.9", "==2.9.*", "==2.9.0.*", "~=2.8", ">=2.9.0rc1", ">2.9.0rc1", ">=2.0,", "==latest", "===2.9.0"])(
  "`ray%s` doesn't",
  (clauses) => expect(excluding(`ray${clauses}`)).toBeUndefined(),
);

test("another package's version says nothing of Ray's", () => {
  expect(excluding("raydp==1.6.0")).toBeUndefined();
});
