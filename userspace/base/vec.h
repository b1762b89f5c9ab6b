/* Growable arrays. A zeroed one is empty. */
#pragma once

#include "base/alloc.h"

/* VEC(int) is an anonymous type, and "struct numbers VEC_OF(int);" defines a named one. */
#define VEC(type) struct VEC_OF(type)
#define VEC_OF(type)              \
	{                         \
		typeof(type) *at; \
		size_t count;     \
		size_t capacity;  \
	}

/* Makes room for more elements. */
#define vec_reserve(vec, more)                                                 \
	do {                                                                   \
		if ((vec)->count + (more) > (vec)->capacity || !(vec)->at) {   \
			(vec)->capacity = 2 * (vec)->count + (more) + 4;       \
			(vec)->at = xreallocarray((vec)->at, (vec)->capacity,  \
						  sizeof(typeof(*(vec)->at))); \
		}                                                              \
	} while (0)

#define vec_push(vec, ...)                                  \
	do {                                                \
		typeof(*(vec)->at) pushed_ = (__VA_ARGS__); \
		vec_reserve(vec, 1);                        \
		(vec)->at[(vec)->count++] = pushed_;        \
	} while (0)

/* Declares item as a pointer to each element in turn. */
#define vec_foreach(item, vec)                                                                  \
	for (typeof(*(vec)->at) *item = (vec)->at; (item) && (item) < (vec)->at + (vec)->count; \
	     (item)++)

#define vec_last(vec) ((vec)->at[(vec)->count - 1])

/* Removes a pointer from a vector of them, keeping the order. */
#define vec_forget(vec, pointer)                                    \
	do {                                                        \
		size_t kept_ = 0;                                   \
		for (size_t i_ = 0; i_ < (vec)->count; i_++)        \
			if ((vec)->at[i_] != (pointer))             \
				(vec)->at[kept_++] = (vec)->at[i_]; \
		(vec)->count = kept_;                               \
	} while (0)

/* Removes the element at an index, keeping the order. */
#define vec_remove(vec, index)                                        \
	do {                                                          \
		size_t at_ = (index);                                 \
		memmove((vec)->at + at_, (vec)->at + at_ + 1,         \
			(--(vec)->count - at_) * sizeof(*(vec)->at)); \
	} while (0)

#define vec_clear(vec)                              \
	do {                                        \
		free((vec)->at);                    \
		(vec)->at = NULL;                   \
		(vec)->count = (vec)->capacity = 0; \
	} while (0)
