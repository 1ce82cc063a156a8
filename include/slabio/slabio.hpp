#pragma once

#if __cplusplus < 202002L
#error "slabio needs C++20: compile with -std=c++20"
#endif

#include <slabio/attribute.hpp>
#include <slabio/batch.hpp>
#include <slabio/chunking.hpp>
#include <slabio/error.hpp>
#include <slabio/neighbourhood.hpp>
#include <slabio/operation.hpp>
#include <slabio/other_object.hpp>
#include <slabio/query.hpp>
#include <slabio/reader.hpp>
#include <slabio/reduce.hpp>
#include <slabio/schema.hpp>
#include <slabio/selection.hpp>
#include <slabio/settings.hpp>
#include <slabio/shape.hpp>
#include <slabio/span.hpp>
#include <slabio/statistics.hpp>
#include <slabio/strings.hpp>
#include <slabio/types.hpp>
#include <slabio/verify.hpp>
#include <slabio/view.hpp>
#include <slabio/window.hpp>
#include <slabio/writer.hpp>
