import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import ts from "typescript-eslint";

export default defineConfig(
  globalIgnores(["target", "gen", "ui/dist", "tests/output", "ui/src/api/generated.ts"]),
  js.configs.recommended,
  ts.configs.recommended,
  { rules: { eqeqeq: "error", "no-console": "error" } },
  {
    files: ["ui/src/**/*.{ts,tsx}"],
    extends: [hooks.configs.flat.recommended],
    rules: {
      // Only matters under the React Compiler, which the build does not use.
      "react-hooks/incompatible-library": "off",
      "no-restricted-syntax": [
        "error",
        {
          selector: "JSXAttribute[name.name='dangerouslySetInnerHTML'], MemberExpression[property.name='innerHTML']",
          message: "Names and cell values are always shown as text.",
        },
      ],
    },
  },
);
