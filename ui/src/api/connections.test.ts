import { expect, test } from "vitest";
import { nameOfServer } from "./connections";

test("a connection is named after its server", () => {
  const urls = ["https://api.github.com", "https://my-shop.co.uk:8443", "http://127.0.0.1:80", "http://localhost"];
  expect(urls.map(nameOfServer)).toEqual(["github", "my_shop", "api", "api"]);
});
