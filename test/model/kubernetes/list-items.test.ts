import { expect, test } from "@jest/globals";
import { Unknown } from "../../../src/data/value.js";
import { Refs } from "../../../src/engine/run/refs.js";
import { counterpartOf } from "../../../src/model/kubernetes/list-items.js";

test.each([
  [{ name: "b", groupName: "a" }, "a"],
  [{ key: "b", name: "a" }, "a"],
  [{ containerPort: 80, key: "a" }, "a"],
  [{ name: null, containerPort: 80 }, "80"],
  [{ name: new Unknown("${NAME}"), key: "a" }, "${NAME}"],
  [{ name: {}, key: "a" }, "0"],
  [{ mountPath: "/data" }, "0"],
  ["text", "0"],
])("a finding's field names the item %j by %s", (item, name) => {
  const object = { items: [item] };
  expect(new Refs(object, object).fieldOf(["items", 0])).toBe(`items[${name}]`);
});

test.each([
  [
    { name: "a", image: "x" },
    { name: "a", image: "y" },
  ],
  [
    { name: new Unknown(), mountPath: "/data" },
    { name: "data", mountPath: "/data" },
  ],
  [{ effect: "NoSchedule" }, { effect: "NoSchedule" }],
])("%j is followed to its new place", (item, counterpart) => {
  expect(counterpartOf([item], 0, [{ name: "other" }, counterpart])).toBe(1);
});
