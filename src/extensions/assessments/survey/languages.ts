const EXTENSIONS = {
  C: 'c h',
  'C#': 'cs',
  'C++': 'cc cpp cxx hh hpp hxx',
  Clojure: 'clj cljs cljc',
  COBOL: 'cbl cob',
  CSS: 'css scss sass less styl',
  Dart: 'dart',
  Elixir: 'ex exs',
  Erlang: 'erl hrl',
  'F#': 'fs fsx',
  Fortran: 'f f90 f95',
  Go: 'go',
  Groovy: 'groovy',
  Haskell: 'hs',
  HTML: 'html htm erb ejs hbs twig astro',
  Java: 'java',
  JavaScript: 'js jsx mjs cjs',
  Julia: 'jl',
  Kotlin: 'kt kts',
  Lua: 'lua',
  'Objective-C': 'm mm',
  OCaml: 'ml mli',
  Perl: 'pl pm',
  PHP: 'php',
  PowerShell: 'ps1 psm1',
  Python: 'py pyx',
  R: 'r',
  Ruby: 'rb rake',
  Rust: 'rs',
  Scala: 'scala',
  Shell: 'sh bash zsh',
  Solidity: 'sol',
  SQL: 'sql',
  Svelte: 'svelte',
  Swift: 'swift',
  Terraform: 'tf',
  TypeScript: 'ts tsx mts cts',
  'Visual Basic': 'vb',
  Vue: 'vue',
  Zig: 'zig',
};

const LANGUAGES = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, extensions]) =>
    extensions.split(' ').map((extension) => [extension, language] as const),
  ),
);

export function languageOf(path: string): string | undefined {
  return LANGUAGES.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '');
}
