export const COSMETIC_KINDS = ['docs', 'styles', 'assets', 'text'] as const;
export const SUBSTANTIAL_KINDS = [
  'dependencies',
  'schema',
  'api',
  'authentication',
  'configuration',
  'logic',
] as const;
type Kind = (typeof COSMETIC_KINDS)[number] | (typeof SUBSTANTIAL_KINDS)[number];

export interface Classification {
  kind: Kind;
  reason: string;
}

export function isCosmetic({ kind }: Classification): boolean {
  return COSMETIC_KINDS.some((cosmetic) => cosmetic === kind);
}

type Rule = Classification & { pattern: RegExp };

const PROSE = /\.(md|markdown|rst|adoc)$/;

/** No setting lets these through. They come first, as `requirements.txt` is no document. */
const NEVER: Rule[] = [
  {
    kind: 'dependencies',
    reason: 'it declares or locks dependencies',
    pattern:
      /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-[\w-]+\.yaml|[^/]+\.(lockb?|(cs|fs|vb)proj)|(requirements|constraints)([^/]*|\/[^/]+)\.(txt|in)|[^/]*requirements\.txt|pyproject\.toml|pipfile|setup\.(py|cfg)|go\.(mod|sum)|cargo\.toml|gemfile|pom\.xml|build\.gradle(\.kts)?|composer\.json|conanfile\.txt|\.gitmodules)$/,
  },
  {
    kind: 'configuration',
    reason: 'it tells Baton, an agent or the build what to do',
    pattern:
      /(^|\/)(baton\.yaml|(agents|claude|gemini|skill|copilot-instructions)\.md|(cmakelists|robots|runtime)\.txt)$|^\.(github\/workflows|claude|codex|cursor|gemini|opencode)\//,
  },
  {
    kind: 'schema',
    reason: 'it defines or migrates a schema',
    pattern: /\.(sql|prisma|avsc|xsd)$|(^|\/)(migrations?|migrate|schemas?)\/|(^|[/.])schema\.\w+$/,
  },
  {
    kind: 'api',
    reason: 'it defines an API',
    pattern: /\.(proto|graphql|gql|wsdl)$|(^|[/.])(openapi|swagger|asyncapi)[^/]*\.(json|ya?ml)$/,
  },
  {
    kind: 'authentication',
    reason: 'its path says that it is part of authentication',
    pattern:
      /(^|[^a-z])(o?auth[nz]?|authenticat[a-z]+|authori[sz][a-z]+|log-?in|sign-?(in|up)|passwords?|permissions?|credentials?|jwt|sso)([^a-z]|$)/,
  },
];

const COSMETIC: Rule[] = [
  {
    kind: 'docs',
    reason: 'documentation',
    pattern:
      /\.(md|markdown|rst|adoc)$|(^|\/)(readme|licen[sc]e|notice|authors|changelog)(\.txt)?$|(^|\/)docs?\/.+\.txt$/,
  },
  { kind: 'styles', reason: 'a style sheet', pattern: /\.(css|scss|sass|less|styl)$/ },
  {
    kind: 'assets',
    reason: 'an image, a font or a recording',
    pattern: /\.(png|jpe?g|gif|webp|avif|ico|bmp|woff2?|[ot]tf|eot|mp[34]|webm|ogg|wav|pdf)$/,
  },
  {
    kind: 'text',
    reason: 'wording or translations',
    pattern:
      /\.(txt|pot?|xliff?|xlf|arb|ftl|strings)$|(^|\/)strings\.xml$|(^|\/)(locales?|i18n|l10n|lang|translations)\/.+\.(json|ya?ml|properties)$/,
  },
];

function match(rules: readonly Rule[], path: string): Classification | undefined {
  const rule = rules.find(({ pattern }) => pattern.test(path));
  return rule && { kind: rule.kind, reason: rule.reason };
}

/** A page about logging in is not authentication, and a guide to migrations is no schema. */
export function barredByPath(path: string): Classification | undefined {
  const lower = path.toLowerCase();
  const rules = PROSE.test(lower) ? NEVER.filter(({ kind }) => kind === 'configuration') : NEVER;
  const inWords = path.replace(/(?<=[a-z])(?=[A-Z])/g, '-').toLowerCase();
  return match(rules, lower) ?? match(rules, inWords);
}

export function cosmeticByPath(path: string): Classification | undefined {
  return match(COSMETIC, path.toLowerCase());
}
