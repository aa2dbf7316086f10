// The types of the page's scripts. Those of calls and results are as calls.go sends them, less what the page does not read.

type Child = Node | string | false | undefined | Child[];
type Handler = (event: Event) => void;
type Attributes = Record<string, string | number | boolean | undefined | Handler>;

interface Receipt {
  title: string;
  tone: "ok" | "warning" | "error";
  command: string;
  diagnostics: Diagnostic[];
}

/** One input of a tool's form. */
interface Field {
  name: string;
  id: string;
  kind: "string" | "integer" | "number" | "choice" | "lines" | "json" | "object";
  description: string;
  required: boolean;
  fallback: unknown;
  choices: unknown[];
  fields: Field[];
}

type Call<Request, Result, Progress = never> = { request: Request; result: Result; progress: Progress };

interface Calls {
  watch: Call<object, Envelope, Snapshot>;
  server: Call<{ name: string }, ServerDetails>;
  switch: Call<{ name: string; enabled: boolean; local: boolean }, Envelope>;
  tools: Call<{ name: string; tool: string; enabled: boolean; local: boolean }, Envelope>;
  use: Call<{ name: string }, Envelope>;
  import: Call<{ name: string }, Envelope>;
  init: Call<{ user: boolean; dry_run: boolean }, Imported>;
  search: Call<{ word: string }, Found>;
  add: Call<{ ref?: string; values?: Record<string, string>; snippet?: string; name?: string; local: boolean }, Added>;
  plan: Call<{ force: boolean }, Changes & { digest: string }>;
  apply: Call<{ digest: string; force: boolean }, Changes>;
  undo: Call<object, Envelope>;
  probe: Call<{ names: string[]; patient: boolean }, Envelope & { servers: ProbedServer[] }, ProbeProgress>;
  call: Call<{ name: string; tool: string; arguments: string }, Called>;
  login: Call<{ name: string }, Envelope & { needed: boolean }, Visit>;
  doctor: Call<{ live: boolean }, Diagnosis>;
  audit: Call<{ live: boolean }, Audited>;
}

interface Reply<Result> {
  command: string;
  result?: Result;
  error?: Diagnostic[];
  stale?: boolean;
  settings?: Setting[];
  cancelled?: boolean;
}

type Severity = "error" | "warning" | "note";

interface Diagnostic {
  severity: Severity;
  summary: string;
  remedy?: string;
  file?: string;
  line?: number;
}

interface Finding extends Diagnostic {
  fix?: string;
  details?: string[];
  tags?: string[];
}

interface Envelope {
  diagnostics: Diagnostic[];
}

interface Snapshot {
  pipeline: string;
  root: string;
  home: string;
  global: boolean;
  command: string;
  missing?: boolean;
  overview?: Overview;
  error?: Diagnostic[];
}

interface Overview extends Envelope {
  profile?: string;
  profile_fixed_by?: string;
  profiles: { name: string }[];
  targets: string[];
  servers: Row[];
  pending: number;
  last_run: string[];
}

interface Row {
  name: string;
  kind: "server" | "refused" | "hand_added" | "removed";
  endpoint?: string;
  server?: ServerView;
  team?: Choices;
  cells: Cell[];
}

interface Cell {
  target: string;
  state: "native" | "bridged" | "off" | "refused" | "drifted";
  reasons: string[];
  file?: string;
  missed?: boolean;
}

interface Choices {
  enabled: boolean;
  tools?: string[];
  exclude_tools?: string[];
}

interface ServerView extends Choices {
  name: string;
  transport: string;
  description?: string;
  cwd?: string;
  env?: Record<string, string>;
  env_file?: string;
  headers?: Record<string, string>;
  headers_helper?: string;
  timeout?: string;
  start?: string;
  idle_timeout?: string;
  shared?: boolean;
  source: Source;
  overrides?: { field: string; layer: string; file: string; line: number }[];
}

interface Source {
  name: string;
  layer: string;
  file?: string;
  line?: number;
  details?: Record<string, string>;
}

interface ServerDetails extends Envelope {
  server: ServerView;
  replaced?: ServerView[];
  targets: TargetView[];
  plugin?: { skills?: string[] };
  usage: Usage;
}

interface TargetView {
  name: string;
  file?: string;
  rendered?: string;
}

interface Usage {
  days: number;
  tools: { name: string; calls: number }[];
  uncounted: string[];
}

interface ProbeProgress {
  waiting: string[];
  total: number;
}

interface ProbedServer {
  name: string;
  status: "ok" | "failed" | "needs_login";
  tools: Tool[];
  latency_ms: number;
  error?: string;
  cause?: string;
  remedy?: string;
  stderr?: string[];
  warnings?: string[];
  changes?: { tool: string }[];
}

interface Tool {
  name: string;
  description?: string;
  input_schema?: unknown;
  tokens: number;
}

interface Called {
  json: string;
}

interface Visit {
  title: string;
  address: string;
}

interface Changes extends Envelope {
  files: FileChange[];
}

interface FileChange {
  path: string;
  action: "create" | "update" | "delete" | "keep" | "fail";
  targets?: string[];
  entries?: { name: string; action: string; diff?: string[] }[];
  diff?: string[];
}

interface Diagnosis extends Envelope {
  targets?: { target: string; findings?: Finding[] }[];
}

interface Audited extends Envelope {
  findings: (Diagnostic & { rule: string })[];
}

interface Found extends Envelope {
  servers: RegistryServer[];
}

interface RegistryServer {
  name: string;
  version: string;
  description?: string;
  kinds?: string[];
  status?: string;
}

interface Setting {
  id: string;
  description?: string;
  choices?: string[];
}

interface Added extends Envelope {
  file: string;
  block: string;
  servers: ServerView[];
}

interface Imported extends Envelope {
  servers: { name: string; from: string[] }[];
  targets: string[];
  text?: string;
}
