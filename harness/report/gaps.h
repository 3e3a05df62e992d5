#include "analyze/gaps.h"
