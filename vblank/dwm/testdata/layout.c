// Compiles only if the numbers in info_windows.go, passed in by scripts/wine-test, match the header.
#include <stddef.h>
#include <windows.h>
#include <dwmapi.h>

_Static_assert(sizeof(DWM_TIMING_INFO) == infoSize, "size");
_Static_assert(offsetof(DWM_TIMING_INFO, cbSize) == 0, "cbSize");
_Static_assert(offsetof(DWM_TIMING_INFO, qpcRefreshPeriod) == refreshPeriodOffset, "qpcRefreshPeriod");
_Static_assert(offsetof(DWM_TIMING_INFO, qpcVBlank) == vblankOffset, "qpcVBlank");
