import type { DecoratedClass } from '../code/observer.ts';
import {
  fieldOf,
  itemsOf,
  type Opaque,
  type Place,
  pathOf,
  textOf,
  type Value,
} from '../code/values.ts';
import { ANY_METHOD, type Framework, HTTP_METHODS, type Router, type RouteTable } from './table.ts';
import { fromColonSyntax, joinPaths, mayCover } from './templates.ts';

const NEST = 'NestJS';

/** What the code tells the application, wherever it does so. */
interface Settings {
  app?: Router;
  prefix?: Value | undefined;
  excluded: string[];
  versioning?: Value | undefined;
  /** The path that `RouterModule` gives to a module. */
  modulePaths: Map<Value, string>;
}

export const nest: Framework = ({ table }) => {
  const classes: DecoratedClass[] = [];
  const settings: Settings = { excluded: [], modulePaths: new Map() };
  return {
    onClass: (decorated) => void classes.push(decorated),
    onCall({ callee, args: [first, second], at }) {
      if (callee.path === '@nestjs/core.NestFactory.create')
        settings.app = table.create(NEST, at, { isApp: true });
      else if (callee.path === '@nestjs/core.RouterModule.register')
        noteModulePaths(settings, first, '');
      else if (callee.name === 'enableVersioning') settings.versioning = first ?? callee;
      else if (callee.name === 'setGlobalPrefix') {
        settings.prefix = first;
        settings.excluded = itemsOf(fieldOf(second, 'exclude')).map((item) =>
          fromColonSyntax(textOf(fieldOf(item, 'path') ?? item)),
        );
      }
      return undefined;
    },
    finish() {
      for (const decorated of classes) addController(table, settings, decorated, classes);
    },
  };
};

function noteModulePaths(settings: Settings, entries: Value | undefined, above: string): void {
  for (const entry of itemsOf(entries)) {
    const own = fieldOf(entry, 'path');
    const path = joinPaths(above, own ? textOf(own) : '');
    settings.modulePaths.set(fieldOf(entry, 'module') ?? entry, path);
    noteModulePaths(settings, fieldOf(entry, 'children'), path);
  }
}

function decoratorNamed(decorators: Value[], name: string): Opaque | undefined {
  return decorators
    .filter((value) => value.kind === 'opaque')
    .find(({ path }) => path === `@nestjs/common.${name}()`);
}

function pathsIn(value: Value | undefined): string[] {
  return value === undefined ? [''] : itemsOf(value).map(textOf);
}

function addController(
  table: RouteTable,
  settings: Settings,
  { value, decorators, members }: DecoratedClass,
  classes: DecoratedClass[],
) {
  const controller = decoratorNamed(decorators, 'Controller');
  if (!controller?.at) return;
  const [options] = controller.inputs;
  const router = table.create(NEST, controller.at);
  const module = classes.find((other) =>
    itemsOf(fieldOf(decoratorNamed(other.decorators, 'Module')?.inputs[0], 'controllers')).includes(
      value,
    ),
  );
  const listedAt = module && decoratorNamed(module.decorators, 'Module')?.at;
  if (settings.app && listedAt)
    table.mount(router, { parent: settings.app, prefix: '', at: listedAt });
  const modulePath = (module && settings.modulePaths.get(module.value)) ?? '';
  const bases = pathsIn(options?.kind === 'structure' ? fieldOf(options, 'path') : options);

  for (const member of members) {
    const version =
      decoratorNamed(member.decorators, 'Version')?.inputs[0] ?? fieldOf(options, 'version');
    const status = decoratorNamed(member.decorators, 'HttpCode')?.inputs[0];
    for (const { method, paths, at } of verbsIn(member.decorators)) {
      for (const own of bases.flatMap((base) =>
        paths.map((path) => fromColonSyntax(joinPaths(modulePath, base, path))),
      )) {
        const hasPrefix =
          settings.prefix && !settings.excluded.some((excluded) => mayCover(excluded, own));
        for (const step of versionSteps(settings, version)) {
          const path = joinPaths(
            hasPrefix ? fromColonSyntax(textOf(settings.prefix)) : '',
            step,
            own,
          );
          table.add(router, { methods: [method], path, handlers: [member.value], status, at });
        }
      }
    }
  }
}

function verbsIn(decorators: Value[]): { method: string; paths: string[]; at: Place }[] {
  return [...HTTP_METHODS, ANY_METHOD].flatMap((method) => {
    const verb = decoratorNamed(decorators, method.charAt(0) + method.slice(1).toLowerCase());
    return verb?.at ? { method, paths: pathsIn(verb.inputs[0]), at: verb.at } : [];
  });
}

/** Such as `v1`, where versions are part of the path. */
function versionSteps({ versioning }: Settings, own: Value | undefined): string[] {
  const type = fieldOf(versioning, 'type');
  const versions = itemsOf(own ?? fieldOf(versioning, 'defaultVersion'));
  if (!versioning || (type && !pathOf(type).endsWith('.URI')) || versions.length === 0) return [''];
  const given = fieldOf(versioning, 'prefix');
  const prefix = given ? textOf(given).replace(/^false$/, '') : 'v';
  return versions.map((version) =>
    pathOf(version).endsWith('VERSION_NEUTRAL') ? '' : prefix + textOf(version),
  );
}
