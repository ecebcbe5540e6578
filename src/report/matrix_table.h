#pragma once

#include "model/report.h"
#include "report/page.h"

namespace samegrind {

/// One cell for each program and setting, turned so that it fits.
void write_matrix_table(const Matrix& matrix, const Findings& findings, Page& page);

}  // namespace samegrind
