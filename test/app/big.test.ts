import { describe, expect, test } from "@jest/globals";
import { failure } from "../stand-in/github.js";
import { finishedCheck } from "../stand-in/hosting.js";
import { BROKEN, failRequests, installed, named, SOUND } from "../support/app.js";
import { manifest } from "../support/manifests.js";

const many = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));
const brokenFiles = (count, from = 0) =>
  many(count, (index) => [`ray/${1000 + from + index}.yaml`, named(BROKEN, `n${from + index}`)]);
const comment = (bytes) => `# ${"x".repeat(1021)}\n`.repeat(bytes / 1024);

describe("a big pull request", () => {
  test("of over 3,000 files is checked past the last that GitHub lists", async () => {
    const { open } = await installed();
    const pull = await open({ ...many(3100, (index) => [`docs/${index}.md`, `${index}`]), "z/ray.yaml": BROKEN });
    expect(pull.check).toMatchObject({ conclusion: "failure", annotations: [{ path: "z/ray.yaml" }] });
    expect(pull.reviews).toMatchObject([{ body: expect.stringContaining("z/ray.yaml") }]);
  });

  test("whose diff GitHub cannot make is checked from its trees", async () => {
    const { repository, open } = await installed();
    repository.hasHugeDiffs = true;
    const pull = await open({ "ray.yaml": BROKEN });
    expect(pull.check.output.title).toBe("1 error");
    expect(pull.reviews).toMatchObject([{ body: expect.stringContaining("ray.yaml") }]);
  });

  test("gets its comment on a file from a later page", async () => {
    const { open } = await installed();
    const pull = await open({ ...many(250, (index) => [`docs/${index}.md`, `${index}`]), "z/ray.yaml": BROKEN });
    expect(pull.comments).toMatchObject([{ path: "z/ray.yaml" }]);
  });

  test("is read whole from a truncated tree", async () => {
    const { github, open } = await installed(many(30, (index) => [`a/${index % 5}/${index}.md`, "x"]));
    github.maxTreeEntries = 10;
    expect((await open({ "z/deep/ray.yaml": BROKEN })).comments).toMatchObject([{ path: "z/deep/ray.yaml" }]);
  });

  test("never passes where a folder cannot be listed", async () => {
    const { github, open } = await installed(many(30, (index) => [`${index}.md`, "x"]));
    github.maxTreeEntries = 10;
    const { check } = await open({ "ray.yaml": SOUND });
    expect(check).toMatchObject({
      conclusion: "failure",
      output: { summary: expect.stringContaining("more entries") },
    });
  });

  test("is read from one archive, or blob by blob where that fails", async () => {
    const { github, open } = await installed();
    const blobs = () => github.requests.filter((route) => route.includes("/git/blobs/")).length;
    expect((await open(brokenFiles(20))).check.annotations).toHaveLength(20);
    expect(blobs()).toBeLessThan(3);
    failRequests(github, /tarball/, failure(404));
    expect((await open(brokenFiles(20, 20))).check.annotations).toHaveLength(20);
    expect(blobs()).toBeGreaterThanOrEqual(20);
  });

  test("gets every annotation once, 30 comments a review and 50 in all, errors first", async () => {
    const { github, open, after } = await installed();
    failRequests(github, /^PATCH .*check-runs/, failure(502), { times: 1, isLate: true });
    const warned = named(SOUND, "warned").replace("  rayVersion", "  suspend: false\n  suspend: false\n  rayVersion");
    const pull = await open({ "a.yaml": warned, ...brokenFiles(120) });
    expect(pull.check.output.title).toBe("120 errors, 1 warning; CPUs 0 → 6 (and 120 of unknown size)");
    expect(new Set(pull.check.annotations.map(({ path }) => path)).size).toBe(121);
    expect(pull.check.annotations).toHaveLength(121);
    expect(pull.comments.filter(({ body }) => body.startsWith("**Error"))).toHaveLength(30);
    expect(pull.check.output.summary).toContain("91 findings got no comment");
    await after(pull.announce("reopened"));
    expect(pull.comments).toHaveLength(30);
    for (const path of ["one.md", "two.md"]) await after(pull.push({ [path]: "x" }));
    expect(pull.comments).toHaveLength(50);
  });

  test("keeps its summary within the limit in bytes, and says what was cut", async () => {
    const { open } = await installed();
    const pull = await open(many(200, (index) => [`${"日本語".repeat(25)}/${index}.yaml`, named(BROKEN, `n${index}`)]));
    expect(pull.check.output).toMatchObject({
      title: "200 errors",
      summary: expect.stringContaining("cut for length"),
    });
  });

  test.each([2, 7.5])("with a file of %s MiB has it checked and commented on", async (mebibytes) => {
    const { open } = await installed();
    const pull = await open({ "ray.yaml": comment(mebibytes * 2 ** 20) + BROKEN });
    expect(pull.check).toMatchObject({ output: { title: "1 error" }, annotations: [{ title: "schema/wrong-type" }] });
    expect(pull.reviews).toHaveLength(1);
  });
});

describe("links", () => {
  test("a symbolic link or a submodule is never read as a manifest", async () => {
    const { open } = await installed({ "real/ray.yaml": BROKEN });
    const { check } = await open({ "link.yaml": { link: "real/ray.yaml" }, vendor: { submodule: "a".repeat(40) } });
    const listed = { title: "source/not-checked", annotation_level: "notice" };
    expect(check).toMatchObject({ conclusion: "success", annotations: [listed, listed] });
  });

  test("a manifest that becomes a link to what cannot be read loses its coverage, which blocks", async () => {
    const { open } = await installed({ "ray.yaml": SOUND });
    const { check } = await open({ "ray.yaml": { link: "hidden.txt" }, "hidden.txt": BROKEN });
    expect(check).toMatchObject({ conclusion: "failure", output: { title: expect.stringContaining("1 not checked") } });
  });
});

describe("a hostile file", () => {
  const laughs = Array.from({ length: 12 }, (_, at) => `l${at + 1}: &l${at + 1} [${`*l${at}, `.repeat(9)}*l${at}]`);
  test.each([
    ["size", comment(9 * 2 ** 20) + SOUND, "8 MiB"],
    ["nesting", `${SOUND}status: ${"[".repeat(100_000)}${"]".repeat(100_000)}\n`, "200"],
    ["aliases", `${SOUND}${comment(2 ** 14)}l0: &l0 x\n${laughs.join("\n")}\n`, "200000"],
    ["items", manifest("headContainer", "args: [MANY]").replace("MANY", "a, ".repeat(1_100_000)), "1000000"],
    ["resources", "---\napiVersion: ray.io/v1\nkind: RayJob\n".repeat(5001), "5000"],
  ])("past the limit of %s is refused by name, and the next review works", async (_name, text, limit) => {
    const { open } = await installed();
    const { check } = await open({ "ray.yaml": text });
    expect(check.output.summary).toContain("source/over-limit");
    expect(check).toMatchObject({ conclusion: "failure", annotations: [{ title: "source/over-limit" }] });
    expect(check.annotations[0].message.replaceAll(",", "")).toContain(limit);
    expect((await open({ "ray.yaml": SOUND })).check.conclusion).toBe("success");
  });

  test("that has nothing to do with Ray is none of our business, however large", async () => {
    const { open } = await installed();
    const { check } = await open({ "data.json": `[${"1,".repeat(5_000_000)}1]`, "ray.yaml": SOUND });
    expect(check).toMatchObject({ conclusion: "success", output: { title: "No findings in 1 resource; CPUs 0 → 6" } });
  });

  const heavy = () => manifest("headContainer", "args: [MANY]").replace("MANY", "a, ".repeat(900_000));
  test.each([
    [{ REVIEW_MEGABYTES: "48" }, "48 MB of memory"],
    [{ REVIEW_SECONDS: "4", REVIEW_MEGABYTES: "4000" }, "4 seconds"],
  ])("that exhausts a worker (%j) fails its own check only", async (env, limit) => {
    const { repository } = await installed({}, { env });
    const text = heavy().replace("image:", "imagee:");
    const files = many(10, (index) => [`${index}.yaml`, named(text, `n${index}`)]);
    const { conclusion, output } = await finishedCheck(repository.open(files));
    expect([conclusion, output.summary]).toEqual(["failure", expect.stringContaining(limit)]);
    expect((await finishedCheck(repository.open({ "ray.yaml": SOUND }))).conclusion).toBe("success");
  });
});
