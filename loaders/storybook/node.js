// The part of Node.js that a main file gets. This file and runtime.js are the body
// of one function, whose parameters are host (host.go), main and environment.

// partial makes an object that fails on every member that it lacks, where Node's might have it.
function partial(name, members) {
  const rest = new Proxy(Object.prototype, {
    get(target, key) {
      if (key in target || typeof key === 'symbol' || key === '__esModule' || key === 'then') return target[key];
      missing(`${name}.${key}`);
    },
  });
  return Object.setPrototypeOf(members, rest);
}

const variables = Object.assign({}, environment);
host.dependOn('NODE_ENV');
variables.NODE_ENV ||= 'development';
variables.STORYBOOK ||= 'true';

function loadDotenv(file) {
  const parsed = Object.assign({}, host.dotenv(file));
  for (const [name, value] of Object.entries(parsed)) variables[name] ??= value;
  return { parsed };
}

// Storybook reads these after it has run the file, and before it calls a refs function.
function loadStorybookDotenv() {
  const mode = variables.NODE_ENV;
  for (const file of [`.env.${mode}.local`, `.env.${mode}`, '.env.local', '.env']) loadDotenv(file);
}

// dotenvFailure matters only if a variable turns out to be unset.
let dotenvFailure = null;

const process = partial('process', {
  cwd: () => host.resolve(),
  env: new Proxy(variables, {
    has(target, name) {
      host.dependOn(String(name));
      return name in target;
    },
    getOwnPropertyDescriptor(target, name) {
      host.dependOn(String(name));
      return Reflect.getOwnPropertyDescriptor(target, name);
    },
    ownKeys(target) {
      host.dependOnAll();
      return Reflect.ownKeys(target);
    },
    get(target, name) {
      host.dependOn(String(name));
      if (typeof name === 'string' && /^[A-Z_][A-Z\d_]*$/.test(name)) host.noteVariable(name);
      return name in target || !dotenvFailure ? target[name] : fail(dotenvFailure);
    },
  }),
});

const isUTF8 = (options) => /^utf-?8$/i.test(options?.encoding ?? options);

const builtins = {
  process,
  path: partial('path', {
    join: host.join,
    resolve: host.resolve,
    dirname: host.dirname,
    basename: (path, suffix) => (suffix ? missing('path.basename with a suffix') : host.basename(path)),
  }),
  fs: partial('fs', {
    existsSync: (path) => host.exists(host.filePath(path)),
    readFileSync: (path, options) => (isUTF8(options) ? host.read(path) : missing('fs.readFileSync without "utf8"')),
    readdirSync: (path, options) => (options ? missing('fs.readdirSync with options') : Array.from(host.list(path))),
  }),
  url: partial('url', { fileURLToPath: host.filePath }),
  module: partial('module', { createRequire: (file) => requireFrom(host.dirname(host.filePath(file))) }),
  dotenv: partial('dotenv', {
    config: (options) => (options ? missing('dotenv.config with options') : loadDotenv('.env')),
  }),
};

function builtin(name) {
  if (name === 'dotenv/config') return loadDotenv('.env');
  if (/^(@storybook\/|storybook-).*\/node$/.test(name)) return partial(name, { defineMain: (config) => config });
  const bare = name.replace(/^node:/, '');
  return Object.hasOwn(builtins, bare) ? builtins[bare] : missing(`the module "${name}"`);
}

Object.assign(globalThis, { process, global: globalThis, console: new Proxy({}, { get: () => () => {} }) });

// Without these, `typeof fetch` would quietly take the branch that Node does not.
for (const name of `fetch URL URLSearchParams Buffer setTimeout setInterval setImmediate queueMicrotask structuredClone
  TextEncoder TextDecoder AbortController AbortSignal WebSocket crypto performance navigator atob btoa Intl`.split(/\s+/)) {
  Object.defineProperty(globalThis, name, { get: () => missing(name), configurable: true });
}
