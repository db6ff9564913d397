// Run from the repository's root, by `make lint`.
import js from "@eslint/js";
import globals from "globals";

export default [
    { ignores: ["build/**"] },
    js.configs.recommended,
    {
        rules: {
            eqeqeq: "error",
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
            "max-len": ["error", 100],
            quotes: ["error", "double", { avoidEscape: true }],
            semi: "error",
        },
    },
    {
        files: ["cli/page/web/**"],
        languageOptions: { globals: globals.browser },
        rules: {
            // The build takes imports out line by line, and cannot rename anything.
            "no-restricted-syntax": [
                "error",
                "ImportDefaultSpecifier",
                "ImportNamespaceSpecifier",
                "ExportDefaultDeclaration",
                "ExportSpecifier",
            ],
        },
    },
    { files: ["tests/**"], languageOptions: { globals: globals.node } },
    { files: ["tests/{browser,bench}/**"], languageOptions: { globals: globals.browser } },
];
