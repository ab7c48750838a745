// Python's view of the library. It converts arrays, releases the GIL, and holds no numerics.

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <cstdlib>
#include <optional>
#include <stdexcept>

#include "cofirank/fit.hpp"
#include "cofirank/losses/loss.hpp"
#include "cofirank/optimizers/bundle.hpp"

namespace py = pybind11;
using namespace cofirank;

namespace {

template <class Value>
using Contiguous = py::array_t<Value, py::array::c_style | py::array::forcecast>;
using Array = Contiguous<double>;

void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

template <class Value>
Scores scores_from(const py::array& dense) {
  const DenseView<Value> view{dense.data(), dense.shape(0), dense.shape(1), dense.strides(0),
                              dense.strides(1)};
  const py::gil_scoped_release release;
  return Scores::from_dense(view);
}

Scores dense_scores(const py::array& dense) {
  require(dense.ndim() == 2, "scores must have two dimensions");
  if (py::isinstance<py::array_t<float>>(dense)) return scores_from<float>(dense);
  return scores_from<double>(py::array_t<double>(dense));
}

Scores sparse_scores(Index cols, const Contiguous<std::int64_t>& starts,
                     const Contiguous<int>& columns, const Array& values) {
  require(starts.size() > 0 && columns.size() == values.size(), "the sparse matrix is malformed");
  const py::gil_scoped_release release;
  return Scores::from_sparse(starts.size() - 1, cols, starts.data(), columns.data(), values.data(),
                             values.size());
}

Array factors_of(ConstRows side, Index rank) {
  Array factors({side.rows(), rank});
  Rows(factors.mutable_data(), side.rows(), rank) = side.leftCols(rank);
  return factors;
}

Array offsets_of(ConstRows side, Index slot) {
  Array offsets(side.rows());
  for (Index i = 0; i < side.rows(); ++i)
    offsets.mutable_data()[i] = slot == Model::kNoSlot ? 0 : side(i, slot);
  return offsets;
}

void set_factors(Rows side, Index rank, const Array& factors) {
  require(factors.ndim() == 2 && factors.shape(0) == side.rows() && factors.shape(1) == rank,
          "the factors do not match the scores and the rank");
  side.leftCols(rank) = ConstRows(factors.data(), side.rows(), rank);
}

py::dict state_of(const Model& model, const Scores& scores, const Report& report) {
  static constexpr const char* kReasons[] = {"converged", "max_iter"};
  py::dict state;
  state["row_factors"] = factors_of(view(model.row_side(scores)), model.rank());
  state["col_factors"] = factors_of(model.cols(), model.rank());
  state["graph_factors"] = factors_of(model.graph(), model.rank());
  state["row_offsets"] = offsets_of(model.rows(), model.row_offset_slot());
  state["col_offsets"] = offsets_of(model.cols(), model.col_offset_slot());
  state["objective"] = report.objective;
  state["gap"] = report.gap;
  state["n_iter"] = report.iterations;
  state["stop_reason"] = kReasons[static_cast<int>(report.stop_reason)];
  return state;
}

// Lets Ctrl-C through, without taking the GIL so often that other threads would notice.
Hooks interruptible() {
  using Clock = std::chrono::steady_clock;
  const auto poll = [last = Clock::now()]() mutable {
    if (Clock::now() - last < std::chrono::milliseconds(50)) return;
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    last = Clock::now();
  };
  return {poll, nullptr};
}

py::dict fit_model(const Scores& scores, Options options,
                   const std::optional<std::pair<Array, Array>>& init, const py::object& on_round) {
  options.validate();
  Model model(scores.rows, scores.cols, options);
  if (init) {
    set_factors(model.rows(), model.rank(), init->first);
    set_factors(model.cols(), model.rank(), init->second);
  }
  Hooks hooks = interruptible();
  if (!on_round.is_none()) {
    hooks.on_round = [&](const Model& current, const Report& report) {
      const py::gil_scoped_acquire acquire;
      on_round(state_of(current, scores, report));
    };
  }
  Report report;
  {
    const py::gil_scoped_release release;
    report = fit(scores, options, hooks, model);
  }
  return state_of(model, scores, report);
}

py::tuple fold_in_rows(const Scores& scores, Options options, const Array& col_factors,
                       const Array& col_offsets, const Array& graph_factors, Index longest_row) {
  options.validate();
  Model model(scores.rows, scores.cols, options);
  set_factors(model.cols(), model.rank(), col_factors);
  set_factors(model.graph(), model.rank(), graph_factors);
  require(col_offsets.size() == scores.cols, "the offsets do not match the scores");
  if (options.col_offsets)
    model.cols().col(model.col_offset_slot()) = Vector::Map(col_offsets.data(), scores.cols);
  {
    const py::gil_scoped_release release;
    fold_in(scores, options, longest_row, interruptible(), model);
  }
  return py::make_tuple(factors_of(view(model.row_side(scores)), model.rank()),
                        offsets_of(view(model.rows()), model.row_offset_slot()));
}

py::tuple row_loss(const Scores& scores, Options options, const Array& predictions) {
  options.validate();
  require(scores.rows == 1 && predictions.size() == scores.entries() &&
              Vector::Map(predictions.data(), predictions.size()).squaredNorm() < 1e250,
          "give one row, and a finite prediction for each of its scores");
  Array slopes(predictions.size());
  const double loss =
      make_loss(scores, options)->evaluate(0, predictions.data(), slopes.mutable_data());
  return py::make_tuple(loss, slopes);
}

py::tuple minimize_bundle(const py::function& risk, const Array& start, double reg, double tol,
                          int max_iter) {
  require(reg > 0 && max_iter > 0, "reg and max_iter must be positive");
  const auto function = [&](const Vector& point, Vector& gradient) {
    const auto [value, slope] =
        risk(Array(point.size(), point.data())).cast<std::pair<double, Array>>();
    require(slope.size() == point.size(), "the subgradient has the wrong size");
    gradient = Vector::Map(slope.data(), slope.size());
    return value;
  };
  Array point(start.size(), start.data());
  const BundleResult result = Bundle(point.size(), {tol, max_iter})
                                  .minimize(function, reg, {point.mutable_data(), point.size()});
  return py::make_tuple(point, result.value, result.gap, result.iterations);
}

void raise_input_error(std::exception_ptr error) {
  try {
    if (error) std::rethrow_exception(error);
  } catch (const std::invalid_argument& mistake) {
    py::set_error(py::module_::import("activmetal.errors").attr("InputError"), mistake.what());
  }
}

void bind(py::module_& module) {
  py::register_local_exception_translator(raise_input_error);
  module.attr("instruction_set") = INSTRUCTION_SET;
  py::enum_<LossKind>(module, "Loss", py::module_local())
      .value("squared", LossKind::squared)
      .value("ordinal", LossKind::ordinal)
      .value("ndcg", LossKind::ndcg);
  py::enum_<Solver>(module, "Solver", py::module_local())
      .value("auto", Solver::automatic)
      .value("bundle", Solver::bundle);
  py::class_<Options>(module, "Options", py::module_local())
      .def(py::init())
      .def("validate", &Options::validate)
      .def_readwrite("loss", &Options::loss)
      .def_readwrite("rank", &Options::rank)
      .def_readwrite("reg", &Options::row_reg)
      .def_readwrite("col_reg", &Options::col_reg)
      .def_readwrite("row_offsets", &Options::row_offsets)
      .def_readwrite("col_offsets", &Options::col_offsets)
      .def_readwrite("graph_kernel", &Options::graph_kernel)
      .def_readwrite("adaptive_exponent", &Options::adaptive_exponent)
      .def_readwrite("ndcg_k", &Options::ndcg_k)
      .def_readwrite("ndcg_exponent", &Options::ndcg_exponent)
      .def_readwrite("ndcg_rescale", &Options::ndcg_rescale)
      .def_readwrite("solver", &Options::solver)
      .def_readwrite("tol", &Options::tol)
      .def_readwrite("min_iter", &Options::min_iter)
      .def_readwrite("max_iter", &Options::max_iter)
      .def_readwrite("bundle_tol", &Options::bundle_tol)
      .def_readwrite("bundle_max_iter", &Options::bundle_max_iter)
      .def_readwrite("seed", &Options::seed)
      .def_readwrite("n_threads", &Options::n_threads);
  py::class_<Scores>(module, "Scores", py::module_local())
      .def_static("from_dense", &dense_scores)
      .def_static("from_sparse", &sparse_scores)
      .def_readonly("rows", &Scores::rows)
      .def_readonly("cols", &Scores::cols)
      .def_property_readonly("longest_row", &Scores::longest_row)
      .def_property_readonly("spread", &Scores::spread);
  module.def("fit", &fit_model);
  module.def("fold_in", &fold_in_rows);
  module.def("row_loss", &row_loss);
  module.def("minimize_bundle", &minimize_bundle);
}

}  // namespace

// It needs no GIL: the library has no globals, a Scores never changes, and a fit works on its own
// copy of the options and the factors.
PYBIND11_MODULE(MODULE_NAME, module, py::mod_gil_not_used()) {
#ifdef HAS_V3_SIBLING
  // The portable build hands over to the faster one if this processor can run it.
  const char* portable = std::getenv("ACTIVMETAL_PORTABLE");
  if (__builtin_cpu_supports("x86-64-v3") && !(portable && *portable == '1')) {
    const py::dict names = py::module_::import("activmetal._cofirank_v3").attr("__dict__");
    for (const auto& [name, value] : names) {
      if (name.cast<std::string>().front() != '_') module.attr(name) = value;
    }
    return;
  }
#endif
  bind(module);
}
