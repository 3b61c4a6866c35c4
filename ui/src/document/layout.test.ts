import { expect, test } from "vitest";
import { job, step } from "../../test/fixtures";
import { arrangeAll, placeMissing } from "./arrange";
import { arrowsOf } from "./graph";
import { boundingBox, boxesOf, freeSpot, moved, overlap, positionOf } from "./layout";

test("a box around others touches the outermost", () => {
  const boxes = [
    { x: 10, y: 20, width: 30, height: 40 },
    { x: -5, y: 50, width: 10, height: 50 },
  ];
  expect(boundingBox(boxes)).toEqual({ x: -5, y: 20, width: 45, height: 80 });
  expect(boundingBox([])).toBeUndefined();
});

test("boxes that only touch do not overlap, unless a margin is asked for", () => {
  const [left, right] = [
    { x: 0, y: 0, width: 10, height: 10 },
    { x: 10, y: 0, width: 10, height: 10 },
  ];
  expect([overlap(left, right), overlap(left, right, 1)]).toEqual([false, true]);
});

test("a new step goes below those that are in its way", () => {
  const two = job([step("a"), step("b")], { layout: { a: [0, 0], b: [0, 100] } });
  expect([freeSpot(two, [0, 0]), freeSpot(two, [400, 0])]).toEqual([
    [0, 200],
    [400, 0],
  ]);
});

test("only what is chosen moves, by whole pixels", () => {
  const two = job([step("a"), step("b")], { layout: { a: [0, 0], b: [5, 5] } });
  expect(moved(two, { steps: ["a"], notes: [] }, [10.4, -2.6]).layout).toEqual({ a: [10, -3], b: [5, 5] });
});

test("a step named like a property of every object has no place until it gets one", () => {
  expect(positionOf({}, "constructor")).toBeUndefined();
});

test.each([7, 300])("a tidied tree of %i steps runs from left to right, with nothing covered", (count) => {
  const parentOf = (index: number) => `s${(index - 1) >> 1}`;
  const tidy = arrangeAll(
    job(Array.from({ length: count }, (_, index) => step(`s${index}`, { from: index > 0 ? [parentOf(index)] : [] }))),
  );
  const backwards = arrowsOf(tidy.steps).filter(
    ({ source, target }) => tidy.layout[source]![0] >= tidy.layout[target]![0],
  );
  const boxes = boxesOf(tidy);
  const covered = boxes.filter((box) => boxes.some((other) => other !== box && overlap(box, other)));
  expect([boxes.length, backwards, covered]).toEqual([count, [], []]);
});

test("tidying puts a table's reader to the right of its writer, and adds no arrow to the job", () => {
  const untidy = job([step("read"), step("write")]);
  const { steps, layout } = arrangeAll(untidy, [{ from: "write", to: "read", table: "raw.orders" }]);
  expect(layout.read![0]).toBeGreaterThan(layout.write![0]);
  expect(steps).toEqual(untidy.steps);
});

test("a long script has a line for each statement, and a join's first input is above its second", () => {
  const statement = (at: number) => [
    ...["a", "b"].map((name) => step(name + at, { after: at > 0 ? [`write${at - 1}`] : [] })),
    step(`join${at}`, { from: [`a${at}`, `b${at}`] }),
    step(`write${at}`, { from: [`join${at}`] }),
  ];
  const { layout } = placeMissing(job([0, 1, 2].flatMap(statement)));
  const sources = ["a0", "b0", "a1", "b1", "a2", "b2"].map((id) => layout[id]!);
  expect(sources.map(([x]) => x)).toEqual([0, 0, 0, 0, 0, 0]);
  expect(sources.toSorted((one, other) => one[1] - other[1])).toEqual(sources);
});

test("steps without a place go below the others, which stay", () => {
  const { layout } = placeMissing(job([step("a"), step("b")], { layout: { a: [30, 500] } }));
  expect(layout).toEqual({ a: [30, 500], b: [30, 600] });
});
