// Runs a main file without the packages that it imports, and never guesses what they would do.
//
// Using something that we lack throws. guards.go has wrapped each top-level variable and each
// property of a top-level object, so the failure stays there: that one place becomes unknown,
// and reading it throws in turn. `addons` may thus be unknown while `refs` is exact, and no
// branch is ever taken on a stand-in value.

// pending is the failure that no guard has seen yet. It outlives a `catch` in the user's code.
let pending = null;
// skipped is the first failure of a statement, which might have changed anything.
let skipped = null;
let sourcesMentionRefs = false;

function fail(cause) {
  pending ??= cause;
  throw cause;
}

function missing(what) {
  fail(new Error(`they may depend on ${what}, which mcpipe does not provide`));
}

const asError = (thrown) => (thrown instanceof Error ? thrown : new Error(String(thrown)));

// attempt runs a piece of code, and returns why it failed, if it did.
function attempt(code) {
  const outer = pending;
  pending = null;
  try {
    code();
    return pending;
  } catch (thrown) {
    return pending ?? asError(thrown);
  } finally {
    pending = outer;
  }
}

function define(object, key, value) {
  Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
}

function makeUnknown(object, key, cause) {
  const set = (value) => define(object, key, value);
  Object.defineProperty(object, key, { get: () => fail(cause), set, enumerable: true, configurable: true });
}

// openEnded is an object that an unknown one was spread into: any key may be there.
function openEnded(known, cause) {
  return new Proxy(known, {
    get: (target, key) => (key in target || key === 'then' || key === '__esModule' ? target[key] : fail(cause)),
    has: (target, key) => key in target || fail(cause),
    getOwnPropertyDescriptor: (target, key) => Reflect.getOwnPropertyDescriptor(target, key) ?? fail(cause),
    ownKeys: () => fail(cause),
  });
}

function guardsFor(file) {
  const scope = Object.create(null);

  // Code that failed halfway might have gone on to assign, and to fill the objects that it names.
  function distrust(mentions, cause) {
    if (!/[(=]/.test(mentions)) return;
    for (const name of mentions.split(' ')) {
      if (name.endsWith('=') && name.slice(0, -1) in scope) makeUnknown(scope, name.slice(0, -1), cause);
      const value = Object.getOwnPropertyDescriptor(scope, name)?.value;
      const isModule = name.startsWith('import_') || Object.values(builtins).includes(value);
      if (typeof value === 'object' && value !== null && !isModule) makeUnknown(scope, name, cause);
    }
  }

  return {
    scope,
    meta: partial('import.meta', { url: host.fileURL(file), filename: file, dirname: host.dirname(file) }),

    declare(list, mentions, assign) {
      const names = list.split(' ');
      for (const name of names) if (!(name in scope)) define(scope, name, undefined);
      const cause = assign && attempt(assign);
      if (!cause) return;
      distrust(mentions, cause);
      for (const name of names) makeUnknown(scope, name, cause);
    },

    statement(mentions, run) {
      const cause = attempt(run);
      if (cause && /\b(module|exports)\b/.test(mentions)) fail(cause);
      skipped ??= cause;
    },

    object(...parts) {
      const object = {};
      let unknownSpread = null;
      for (const [key, mentions, evaluate] of parts) {
        const cause = attempt(() => {
          const part = evaluate() ?? {};
          for (const name of Object.keys(part)) {
            const unread = attempt(() => define(object, name, part[name]));
            if (unread) makeUnknown(object, name, unread);
          }
        });
        if (!cause) continue;
        distrust(mentions, cause);
        for (const name of key === null ? Object.keys(object) : [key]) makeUnknown(object, name, cause);
        if (key === null) unknownSpread = cause;
      }
      return unknownSpread ? openEnded(object, unknownSpread) : object;
    },
  };
}

const modules = new Map();

function load(file) {
  if (modules.has(file)) return modules.get(file).exports;
  const module = { exports: {} };
  modules.set(file, module);
  const cause = attempt(() => {
    const source = host.read(file);
    sourcesMentionRefs ||= /\brefs\b/.test(source);
    if (file.endsWith('.json')) {
      module.exports = JSON.parse(source);
    } else {
      const dir = host.dirname(file);
      host.compile(file, source.replace(/^#!.*/, ''))(module.exports, requireFrom(dir), module, file, dir, guardsFor(file));
    }
  });
  if (cause) makeUnknown(module, 'exports', cause);
  return module.exports;
}

function requireFrom(dir) {
  const require = (name) => {
    if (!/^(\.\.?($|[\\/])|[\\/]|[A-Za-z]:)/.test(name)) return builtin(name);
    const file = host.locate(dir, name);
    return file ? load(file) : fail(new Error(`cannot find "${name}"`));
  };
  require.resolve = () => missing('require.resolve');
  return require;
}

async function readRefs() {
  const exported = load(main);
  const options = partial('options', { configType: 'DEVELOPMENT', configDir: host.dirname(main) });
  let config = await (exported.__esModule && 'default' in exported ? exported.default : exported);
  if (typeof config === 'function') config = await config(options);
  let refs = config.refs;
  if (typeof refs === 'function') dotenvFailure = attempt(loadStorybookDotenv);
  refs = (await (typeof refs === 'function' ? refs.call(config, {}, options) : refs)) ?? {};
  if (typeof refs !== 'object') throw new Error('refs is neither an object nor a function that returns one');
  // Only the fields that we use are read: another may be unknown.
  const fields = (ref) => (ref?.disable ? { disable: true } : { title: ref?.title, url: ref?.url });
  return JSON.stringify(Object.fromEntries(Object.entries(refs).map(([id, ref]) => [id, fields(ref)])));
}

return readRefs().then(
  (refs) => {
    if (pending) throw pending;
    if (skipped && sourcesMentionRefs) throw skipped;
    return refs;
  },
  (thrown) => {
    throw pending ?? asError(thrown);
  },
);
