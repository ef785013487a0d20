/** Whether etcd keeps its quorum when it loses some of its members. */
export const keepsQuorum = (lost: number, members: number): boolean => lost * 2 < members;
