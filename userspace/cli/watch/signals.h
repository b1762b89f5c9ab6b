/* The signals that end or suspend a watch, which must first put the user's terminal back. */
#pragma once

/*
 * Returns a descriptor that becomes readable on such a signal, or a negative errno. If the watch
 * crashes, or is stuck in a call and does not get to the signal, the handler calls rescue and ends
 * the process. rescue may be NULL.
 */
int signals_catch(void (*rescue)(void));
/* Lets the caught signal have its usual effect. It returns once a stopped process continues. */
void signals_deliver(void);
