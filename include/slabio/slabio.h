/* slabio's C API, for C99 and later. Each function is the twin of the C++ call of its name. */
#pragma once

#include <slabio/c/base.h>
#include <slabio/c/layouts.h>
#include <slabio/c/queries.h>
#include <slabio/c/reader.h>
#include <slabio/c/reduce.h>
#include <slabio/c/schema.h>
#include <slabio/c/settings.h>
#include <slabio/c/window.h>
#include <slabio/c/writer.h>
