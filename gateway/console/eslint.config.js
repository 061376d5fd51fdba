import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

// ESLint runs from the repository's root, so that it also meets the scripts of the end-to-end tests.
const basePath = import.meta.dirname;

export default defineConfig(
  globalIgnores(["**/target"]),
  { basePath, ignores: ["dist", "test-results", "generated"] },
  js.configs.recommended,
  { files: ["**/*.{js,mjs}"], languageOptions: { globals: globals.node } },
  {
    files: ["**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked, typescript.configs.stylisticTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: basePath } },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      eqeqeq: ["error", "smart"],
    },
  },
  // Playwright reads a fixture's needs from its first parameter, even if it has none.
  { basePath, files: ["tests/**"], rules: { "no-empty-pattern": "off" } },
  {
    basePath,
    files: ["src/**/*.{ts,tsx}"],
    extends: [reactHooks.configs.flat.recommended],
    rules: {
      "no-restricted-imports": [
        "error",
        {
          name: "@mantine/core",
          importNames: ["NumberInput", "TagsInput"],
          message: "These drop part of what is typed. Use NumberField and ListInput.",
        },
      ],
      "no-restricted-syntax": [
        "error",
        {
          selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']",
          message: "Names and metadata come from strangers: render them as text.",
        },
      ],
    },
  },
);
