import type { Plain } from '../../base/json/value.js';
import type { Body, Header } from '../../traffic/http/types.js';
import type { Fault } from './fault-spec.js';

/** The action type that stands for every call to a model. */
export const MODEL_KEY = 'llm.message';

export const EXAMPLE_MOCK = '{status: success, output: {content: "Mocked response"}}';

export const RESULT_STATUSES = ['success', 'error', 'skipped', 'break', 'requires info', 'go to step'] as const;

/** The result of an Erdo action. */
export interface ActionResult {
  status: (typeof RESULT_STATUSES)[number];
  output?: Plain;
  error?: string;
  message?: string;
  parameters?: Plain;
}

/** One answer. */
export interface Mock {
  /** Always there: an HTTP status of 400 or more, or a fault that replaces the reply, is an `error`. */
  result: ActionResult;
  /** The parts of an HTTP reply that were spelt out. They are sent as they are. */
  http: { status?: number; headers: readonly Header[]; body?: Body };
  fault?: Fault;
}

export interface MockEntry {
  /** Never empty. */
  mocks: readonly Mock[];
  /** True for a single value, which answers every time. A list plays once, in order. */
  repeats: boolean;
}

/** By key as written: an action type, a step key or `METHOD URL-glob`. */
export type Mocks = ReadonlyMap<string, MockEntry>;
