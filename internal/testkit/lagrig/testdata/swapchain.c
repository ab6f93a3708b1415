// A model of a display with a first-in, first-out swap chain, for a program that draws with OpenGL under
// Xvfb, which has none. It is loaded with LD_PRELOAD, and wraps glXSwapBuffers and eglSwapBuffers.
//
// After each swap the GPU works for a time. The frame is then shown at the next free refresh, and the swap
// returns when fewer than "depth" frames are unshown. Refreshes fall on the multiples of the period on
// CLOCK_MONOTONIC, as those of Xvfb -fakescreenfps do. For each frame it writes a line to descriptor 3: when the
// frame is shown, in nanoseconds, and whether the corner of its picture is bright.
//
// The settings come from LAG_RIG: the period, the depth, the GPU's time, the kind of sync, and a compositor's refreshes.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { VSYNC, NO_VSYNC, VARIABLE_REFRESH };
enum { LOG_DESCRIPTOR = 3, MOST_DEPTH = 8 };

static long long period, depth, gpu_time, sync_kind, composited;
static long long frames, gpu_free, last_shown, shown_at[MOST_DEPTH];

__attribute__((constructor)) static void read_settings(void) {
	const char *settings = getenv("LAG_RIG");
	if (!settings || sscanf(settings, "%lld %lld %lld %lld %lld", &period, &depth, &gpu_time, &sync_kind, &composited) != 5 ||
	    period <= 0 || depth < 1 || depth > MOST_DEPTH) {
		fprintf(stderr, "swapchain: LAG_RIG is \"%s\"; want five numbers, with a depth from 1 to %d\n", settings ? settings : "", MOST_DEPTH);
		exit(2);
	}
}

static long long later(long long a, long long b) { return a > b ? a : b; }

static long long now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static void sleep_until(long long at) {
	struct timespec t = {at / 1000000000, at % 1000000000};
	while (at > now() && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &t, NULL) == EINTR) {
	}
}

static void queue_frame(int bright) {
	gpu_free = later(gpu_free, now()) + gpu_time;
	switch (sync_kind) {
	case VSYNC:
		last_shown = (later(gpu_free, last_shown) / period + 1) * period;
		break;
	case NO_VSYNC:
		last_shown = gpu_free;
		break;
	case VARIABLE_REFRESH:
		last_shown = later(gpu_free, last_shown + period);
		break;
	}
	dprintf(LOG_DESCRIPTOR, "%lld %d\n", last_shown + composited * period, bright);
	shown_at[frames++ % MOST_DEPTH] = last_shown;
	if (frames >= depth) {
		sleep_until(shown_at[(frames - depth) % MOST_DEPTH]);
	}
}

// Window libraries find the swap through dlsym or a GetProcAddress, so those are wrapped too.

static void *real_dlsym(void *library, const char *name) {
	static void *(*real)(void *, const char *);
	const char *versions[] = {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"};
	for (int i = 0; !real && i < 3; i++) {
		real = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
	}
	return real(library, name);
}

#define REAL(library, result, name, ...) \
	static result (*real)(__VA_ARGS__); \
	if (!real) real = real_dlsym(dlopen(library, RTLD_LAZY), name)

// corner_is_bright also makes the software renderer finish the frame, so that its time counts as the program's own.
static int corner_is_bright(void) {
	enum { GL_RGBA = 0x1908, GL_UNSIGNED_BYTE = 0x1401 };
	REAL("libGL.so.1", void, "glReadPixels", int, int, int, int, unsigned, unsigned, void *);
	unsigned char pixel[4] = {0};
	real(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
	return pixel[0] > 127;
}

void glXSwapBuffers(void *display, unsigned long drawable) {
	REAL("libGL.so.1", void, "glXSwapBuffers", void *, unsigned long);
	int bright = corner_is_bright();
	real(display, drawable);
	queue_frame(bright);
}

unsigned eglSwapBuffers(void *display, void *surface) {
	REAL("libEGL.so.1", unsigned, "eglSwapBuffers", void *, void *);
	int bright = corner_is_bright();
	unsigned swapped = real(display, surface);
	queue_frame(bright);
	return swapped;
}

static void *wrapped(const char *name, void *found);

void *glXGetProcAddress(const char *name) {
	REAL("libGL.so.1", void *, "glXGetProcAddressARB", const char *);
	return wrapped(name, real(name));
}

void *glXGetProcAddressARB(const char *name) { return glXGetProcAddress(name); }

void *eglGetProcAddress(const char *name) {
	REAL("libEGL.so.1", void *, "eglGetProcAddress", const char *);
	return wrapped(name, real(name));
}

void *dlsym(void *library, const char *name) { return wrapped(name, real_dlsym(library, name)); }

static void *wrapped(const char *name, void *found) {
	const struct {
		const char *name;
		void *wrapper;
	} wrappers[] = {
		{"glXSwapBuffers", glXSwapBuffers},       {"eglSwapBuffers", eglSwapBuffers},
		{"glXGetProcAddress", glXGetProcAddress}, {"glXGetProcAddressARB", glXGetProcAddressARB},
		{"eglGetProcAddress", eglGetProcAddress},
	};
	for (size_t i = 0; found && i < sizeof wrappers / sizeof *wrappers; i++) {
		if (strcmp(name, wrappers[i].name) == 0) {
			return wrappers[i].wrapper;
		}
	}
	return found;
}
