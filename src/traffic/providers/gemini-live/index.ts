import type { Provider } from '../provider.js';
import { answer, LIVE, prompt } from './read.js';
import { twoWay } from './two-way.js';

export const geminiLive: Provider = { prompt, answer, twoWay, paths: { chat: LIVE } };
