#pragma once

#include <slabio/attribute.hpp>
#include <slabio/batch.hpp>
#include <slabio/chunking.hpp>
#include <slabio/error.hpp>
#include <slabio/query.hpp>
#include <slabio/reader.hpp>
#include <slabio/schema.hpp>
#include <slabio/selection.hpp>
#include <slabio/settings.hpp>
#include <slabio/shape.hpp>
#include <slabio/span.hpp>
#include <slabio/statistics.hpp>
#include <slabio/types.hpp>
#include <slabio/verify.hpp>
#include <slabio/view.hpp>
#include <slabio/writer.hpp>
