import { expect, test } from "vitest";
import { isRequest } from "./requests";

test("a URL or a curl command is told from a path, and from copied steps", () => {
  const requests = ["https://h.test/a", " HTTP://h.test", "curl -s h.test", "$ curl \\\n https://h.test"];
  expect(requests.filter(isRequest)).toEqual(requests);
  expect(["/curl it", "curls", "/go?to=https://h.test", "steps:\n- id: curl"].filter(isRequest)).toEqual([]);
});
