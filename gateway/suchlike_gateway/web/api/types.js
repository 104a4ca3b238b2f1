/** The replies and queries of the API, as far as the page uses them. `suchlike.api` has them all. */

/** @typedef {Record<string, string | number | boolean | undefined>} Metadata */
/** @typedef {Record<string, number>} Weights By category. */
/** @typedef {{id: string, start: number, end: number}} Segment */
/** @typedef {Segment & {at: number, score: number, then?: SegmentHit[]}} SegmentHit */

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {string} name
 * @property {string[]} paths
 * @property {string} media_type
 * @property {string} thumbnail
 * @property {Metadata} metadata
 * @property {string[]} tags
 */

/** @typedef {Item & {score: number, scores: Weights, contributions: Weights, verified: boolean, segments: SegmentHit[]}} Hit */
/** @typedef {{name: string, description: string}} ClassInfo */
/** @typedef {Item & {segments: Segment[], classes: (ClassInfo & {score: number})[]}} Details */
/** @typedef {{results: Hit[], missing: string[], terms: string[], weights?: Weights[]}} Ranking */
/** @typedef {{name: string, summary: string, terms: string[], extracted: boolean}} Category */
/** @typedef {{media_type: string, objects: Item[], changes: Record<string, string[]>}} Group */
/** @typedef {{groups: Group[], missing: string[], pending: number, unchecked: number}} Duplicates */

/**
 * @typedef {object} Status
 * @property {Record<string, number>} objects
 * @property {number} pending
 * @property {{files_to_read: number, bytes_to_read: number, objects_to_recognise: number}} progress
 * @property {{path: string, reason: string}[]} failed
 * @property {{reason: string, objects: number}[]} postponed
 * @property {string[]} offline
 * @property {Record<string, string>} services
 * @property {string | null} stalled
 */

/**
 * @typedef {object} ApiTerm
 * @property {string} type
 * @property {Blob} [data]
 * @property {string} [name]
 * @property {string} [text]
 * @property {string} [id]
 * @property {number[][][]} [paths]
 * @property {number[][][]} [background]
 * @property {Weights} [categories]
 * @property {number} [weight]
 */

/** @typedef {{field: string, op: string, value: string}} Condition */
/** @typedef {{terms: ApiTerm[], then?: {terms: ApiTerm[], within: number}[]}} Component */
/** @typedef {{components: Component[], media_types: string[], where: Condition[], limit?: number}} ApiQuery */

export {};
