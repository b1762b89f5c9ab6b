/* A network namespace for the proof alone, in which no packet can reach anything else. */
#pragma once

/* This is on one end of a veth pair. What is sent to the broadcast address comes in there. */
#define OWN_ADDRESS "192.0.2.1"
#define OTHER_ADDRESS "192.0.2.2"
#define BROADCAST_ADDRESS "192.0.2.255"
/* This one is on the loopback interface. */
#define OWN_ADDRESS6 "2001:db8::1"

/*
 * Moves this process into a new namespace. An interface or an address that the kernel cannot give
 * is left out, and the checks that need it then fail outside a session too.
 */
int network_enter(void);
