// The parts of the API's JSON that the console reads. proto/heddle/v1 describes each field.

/**
 * @typedef {{nodeGuid: string, number: number, name: string}} PortRef
 * @typedef {{number: number, state: string, peer?: PortRef, lid: number, lmc: number, speed: string, width: number,
 *   rate: number, mtu: number}} Port
 * @typedef {{guid: string, description: string, type: string, ports: Port[]}} FabricNode
 * @typedef {{kind: string, severity: string, port?: PortRef, message: string, startTime?: string}} Problem
 * @typedef {{role: string, roleReason: string, self?: {name: string}, otherManagers: {name: string, role: string}[],
 *   up: boolean, generation: string, problems: Problem[], summary?: {switches: number, adapters: number, links: number},
 *   routingEngine: string, routingReason: string, progress?: {phase: string}, lastSweep?: {cause: string, startTime: string},
 *   version?: string, simulated?: boolean}} Status
 * @typedef {{port: PortRef, peer?: PortRef, reason: string, createTime: string, expireTime?: string, disable: boolean}} Drain
 * @typedef {{sequence: string, createTime: string, generation: string, kind: string, port?: PortRef, peer?: PortRef,
 *   message: string}} FabricEvent
 * @typedef {{events: FabricEvent[], lastSequence: string}} EventPage
 * @typedef {{nodeGuid: string, nodeName: string, nodeType: string, entryPort: number, exitPort: number}} Hop
 * @typedef {{reachable: boolean, reason: string, records: Hop[], source?: PortRef, destination?: PortRef, mtu: number,
 *   rate: number}} Trace
 * @typedef {{a: PortRef, b: PortRef, verdict: string, reason: string}} CableVerdict
 * @typedef {{state: string, endReason: string, lingering: boolean, settings?: {duration: string}, startTime?: string,
 *   deadlineTime?: string, endTime?: string, loopCount: number, round: number, roundCount: number, cableCount: number,
 *   passedCount: number, failedCount: number, untestedCount: number, cables: CableVerdict[]}} LoopTest
 */

export {};
