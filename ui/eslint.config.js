import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

const AS_TEXT = "Data is shown as text.";

export default [
  js.configs.recommended,
  ...typescript.configs.strict,
  hooks.configs.flat.recommended,
  {
    rules: {
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: AS_TEXT },
        { selector: "MemberExpression[property.name=/^(inner|outer)HTML$/]", message: AS_TEXT },
      ],
    },
  },
];
