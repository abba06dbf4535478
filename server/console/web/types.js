// The parts of the API's JSON that the console reads. proto/heddle/v1 describes each field.

/**
 * @typedef {{nodeGuid: string, number: number}} PortId
 * @typedef {PortId & {name: string}} PortRef
 * @typedef {{number: number, state: string, peer?: PortRef, lastPeer?: PortRef, guid: string, lid: number, lmc: number,
 *   pkeys: string[], speed: string, width: number, rate: number, mtu: number, virtualLanes: number}} Port
 * @typedef {{guid: string, name: string, type: string, tier: number, host: string, aggregationNode: boolean, systemGuid: string,
 *   ports: Port[], lost?: {missedTime: string}}} FabricNode
 * @typedef {{guid: string, name: string, tier: number, chassis?: string, aggregationNode?: boolean}} MapNode
 * @typedef {{present: number, expected: number}} Tally
 * @typedef {{generation: string, tag: string, nodes: MapNode[], links: number[], lostNodes: number[], lostLinks: number[],
 *   previousTime?: string, nextTime?: string, switchTally: Tally, adapterTally: Tally, linkTally: Tally}} FabricMap
 * @typedef {{tag: string, grades: string, legend: string[], hottest: {port: PortRef, peer: PortRef, value: number, grade: number}[]}} Heat
 * @typedef {{guid: string, name: string, port: number, detail: string, lost: boolean}} Match
 * @typedef {{entries: {lid: number, port: number, destination?: PortRef}[], totalSize: number}} Routes
 */

/**
 * @typedef {{kind: string, severity: string, port?: PortRef, peer?: PortRef, message: string, startTime: string}} Problem
 * @typedef {{guid: string, name: string, role: string, priority: number}} Manager
 * @typedef {{role: string, roleReason: string, self: Manager, master?: Manager, otherManagers: Manager[], generation: string,
 *   snapshotTime?: string, problems: Problem[], routingEngine: string, routingReason: string,
 *   lastSweep?: {cause: string, startTime: string, duration: string},
 *   version: string, simulated: boolean, health: {condition: string, headline: string}, caller: {name: string, operator: boolean},
 *   intentRevision: string, lastSequence: string}} Status
 * @typedef {{sequence: string, createTime: string, kind: string, severity: string, port?: PortRef, peer?: PortRef, message: string}} FabricEvent
 * @typedef {{generation: string, createTime: string, cause: string, problemCount: number}} Snapshot
 * @typedef {{generation: string, createTime: string, fromGeneration: string, fromCreateTime: string, changes: FabricEvent[],
 *   routesMoved: string, switchesRerouted: number}} Diff
 */

/**
 * @typedef {{port: PortRef, peer?: PortRef, reason: string, createTime?: string, expireTime?: string, disable: boolean}} Drain
 * @typedef {{guid?: string, host?: string, set?: string, full: boolean}} Member
 * @typedef {{pkey: string, name: string, members: Member[], index0: boolean, ipoib: boolean, fromFile: boolean}} Partition
 * @typedef {{maxLinkLoad: number, meanHops: number, shiftCongestion: number, randomBandwidth: number}} Load
 * @typedef {{refusal: string, hostsCutOff: PortRef[], pairsCutOff: string, pairsConnected: string, portsRekeyed: number,
 *   routesMoved: string, sound: boolean, reason: string, before: Load, after: Load}} Preview
 * @typedef {{applied: boolean, reason?: string, warnings?: string[], preview?: Preview, missing?: {reason: string}[]}} ChangeResult
 */

/**
 * @typedef {{nodeGuid: string, nodeName: string, entryPort: number, exitPort: number, rate: number}} Hop
 * @typedef {{reachable: boolean, reason: string, records: Hop[], source: PortRef, destination: PortRef, mtu: number, rate: number,
 *   pkey: string, otherRails: Trace[]}} Trace
 * @typedef {Load & {sound: boolean, reason: string, busiestLink?: PortRef,
 *   hopCounts: number[], creditLoop: PortRef[]}} RoutingReport
 * @typedef {{port: PortRef, peer: PortRef, routeCount: string, sources: string, destinations: string}} Crossing
 * @typedef {{startTime?: string, readTime: string, interval?: string, transmitRate: number, receiveRate: number, waitShare: number,
 *   errors: {counter: string, count: string}[]}} Sample
 * @typedef {{port: PortRef, since: string, until: string, samples: Sample[]}} PortHistory
 * @typedef {{kind: string, severity: string, port?: PortRef, peer?: PortRef, startTime?: string, endTime?: string, message: string,
 *   advice: string}} JobFinding
 * @typedef {{since: string, until: string, hostCount: number, adapterCount: number, linkCount: number, findings: JobFinding[],
 *   findingCount: number, gaps: string[], verdict: string, summary: string}} JobReport
 * @typedef {{a: PortRef, b: PortRef, verdict: string, reason: string}} CableVerdict
 * @typedef {{state: string, endReason: string, lingering: boolean, settings?: {duration: string}, startTime?: string,
 *   deadlineTime?: string, endTime?: string, loopCount: number, round: number, roundCount: number, cableCount: number,
 *   passedCount: number, failedCount: number, untestedCount: number, cables: CableVerdict[]}} LoopTest
 */

/**
 * @typedef {{kind: string, severity: string, message: string, advice: string, itemCount: number,
 *   items: {port?: PortRef, message: string}[]}} CheckFinding
 * @typedef {{id: string, createTime: string, since: string, generation: string, verdict: string, summary: string, findings: CheckFinding[],
 *   subjects: {title: string, outcome: string, scope: string, gaps: string[]}[],
 *   plots: {title: string, unit: string, bars: {label: string, count: string}[]}[]}} Check
 */

export {};
