/** Lowest first. A layer imports only from its own folders and from the layers before it. */
const LAYERS = [
  ['kernel/'],
  ['store/', 'repo/'],
  ['engine/'],
  ['core/'],
  ['agents/', 'delivery/'],
  ['records/'],
  ['extensions/'],
  ['views/'],
  ['hub\\.ts'],
  ['clients/'],
  ['runner/'],
  ['frontends/', 'index\\.ts'],
];

/** The folder of a module, which others may enter only through its `api.ts`. */
const MODULE = 'src/(?:(?:core|agents|delivery|records|extensions|views)/[^/]+|clients|runner)/';
const API = `^${MODULE}api\\.ts$`;

const layering = LAYERS.slice(0, -1).map((layer, index) => ({
  name: `${layer[0].replace(/\W.*/, '')}-imports-downward`,
  severity: 'error',
  from: { path: `^src/(${layer.join('|')})` },
  to: {
    path: `^src/(${LAYERS.slice(index + 1)
      .flat()
      .join('|')})`,
  },
}));

export default {
  forbidden: [
    ...layering,
    {
      name: 'modules-meet-at-api',
      severity: 'error',
      from: { path: `^(${MODULE})` },
      to: { path: `^${MODULE}`, pathNot: ['^$1', API] },
    },
    {
      name: 'others-enter-by-api',
      severity: 'error',
      from: { path: '^src/', pathNot: [`^${MODULE}`, '^src/hub\\.ts$'] },
      to: { path: `^${MODULE}`, pathNot: API },
    },
    {
      name: 'hub-takes-api-or-feature',
      severity: 'error',
      from: { path: '^src/hub\\.ts$' },
      to: { path: `^${MODULE}`, pathNot: [API, '/feature\\.ts$'] },
    },
    {
      name: 'extensions-stand-apart',
      severity: 'error',
      from: { path: '^src/extensions/([^/]+)/' },
      to: { path: '^src/extensions/', pathNot: '^src/extensions/$1/' },
    },
    {
      name: 'lifecycle-is-pure',
      severity: 'error',
      from: { path: '^src/core/lifecycle\\.ts$' },
      to: { dependencyTypesNot: ['type-only'] },
    },
    {
      name: 'store-and-repo-stand-apart',
      severity: 'error',
      from: { path: '^src/(store|repo)/' },
      to: { path: '^src/(store|repo)/', pathNot: '^src/$1/' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    {
      name: 'no-development-packages',
      severity: 'error',
      from: { path: '^src/' },
      to: { dependencyTypes: ['npm-dev'], dependencyTypesNot: ['type-only', 'npm'] },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'node', 'default'],
    },
  },
};
