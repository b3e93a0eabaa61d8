/** The config file's mask, but `inUrl`, `within` and `isId` are added, and every group is hidden. */
export interface PresetMask {
  /** Into the JSON body, else the form, else the query. `base/json/simple-query.ts` has the JSONPath that works. */
  path?: string;
  query?: string;
  /** `pattern` looks in the URL, up to its query. */
  inUrl?: boolean;
  /** Always hidden whole. */
  header?: string;
  /** Finds the client's own block, and `pattern` looks only there: in its first group, if it has one. */
  within?: RegExp;
  /** Without it the whole value is hidden, and may be absent. */
  pattern?: RegExp;
  /** Only the order is hidden: that of the pattern's matches, or without a pattern that of a list's items. */
  unordered?: boolean;
  /** The value is hidden wherever the body repeats it, and different values stay different. */
  isId?: boolean;
  /** Puts this run's id into the reply wherever the recorded one stood. */
  echo?: boolean;
}

/** One kind of request, known by what a stored request has too. All that is given must hold. */
export interface PresetRequest {
  /** The URL up to its query, where `*` is any text. */
  url?: string;
  /** A text in the body. Without `starts`, any will do. */
  has?: { path: string; starts?: string };
  masks: readonly PresetMask[];
}

/** All that is known of one client. It never hides what a user or a model wrote, or a file's content. */
export interface Preset {
  name: string;
  /** `rule` is HOST/PATH, as for `--ignore`. The answer is an empty 200, unless the client needs another. */
  telemetry?: readonly { rule: string; status?: number; json?: string }[];
  /** HOST/PATH of what the client fetches for itself, and may keep in a cache. */
  downloads?: readonly string[];
  requests?: readonly PresetRequest[];
}
