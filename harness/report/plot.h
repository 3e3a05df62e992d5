#include "pictures/plot.h"
