from django.urls import include, path

from dashboard.views import (
    compare,
    env,
    errors,
    flows,
    following,
    home,
    inspector,
    jobs,
    model_run,
    presets,
    proof,
    provider_config,
    recommend,
    report,
    start,
    workbench,
)

handler400 = errors.bad_request
handler404 = errors.not_found
handler500 = errors.server_error

flow_patterns = [
    path("", workbench.show_workbench, name="workbench"),
    path("call/", inspector.show_call, name="call"),
    path("text/<slug:kind>/<int:index>/", inspector.show_text, name="text"),
    path("recall/", inspector.show_recall, name="recall"),
    path("env/", env.export_env, name="export-env"),
    path("env/import/", env.import_env, name="import-env"),
    path("env/patch/", env.patch_env, name="patch-env"),
    path("config/", provider_config.export_config, name="export-config"),
    path("config/import/", provider_config.import_config, name="import-config"),
    path("config/patch/", provider_config.patch_config, name="patch-config"),
    path("compare/facts/", compare.show_facts, name="compare-facts"),
    path("compare/", compare.show_comparison, name="compare"),
    path("compare.csv", compare.export_csv, name="compare-csv"),
    path("report.html", report.export_report, name="report"),
    path("recommend/", recommend.start_search, name="recommend"),
    path("proof/", proof.show_proof, name="proof"),
    path("run/", model_run.start_run, name="model-run"),
    path("preset/", presets.save, name="save-preset"),
    path("rename/", flows.rename, name="rename-flow"),
    path("delete/", flows.delete, name="delete-flow"),
    path("chains/<int:chain_id>/agent/", flows.change_agent, name="change-agent"),
    path("window/", flows.remember_window, name="remember-window"),
    path("adopt/", flows.adopt_summary_size, name="adopt"),
    path("follow/", following.set_following, name="follow"),
    path("poll/", following.poll, name="poll"),
]

urlpatterns = [
    path("", home.show_home, name="home"),
    path("upload/", home.upload, name="upload"),
    path("sample/", home.load_sample, name="sample"),
    path("start/", start.answer, name="start"),
    path("start/workbench/", start.open_workbench, name="start-workbench"),
    path("flows/selected/", home.open_selection, name="open-selection"),
    path("flows/<int:flow_id>/", include(flow_patterns)),
    path("jobs/<int:job_id>/", jobs.show_job, name="job"),
    path("jobs/<int:job_id>/cancel/", jobs.cancel, name="cancel-job"),
    path("jobs/<int:job_id>/picks/<int:pick>/env/", recommend.export_pick, name="export-pick"),
    path(
        "jobs/<int:job_id>/picks/<int:pick>/config/",
        recommend.export_picks_config,
        name="export-picks-config",
    ),
    path(
        "jobs/<int:job_id>/picks/<int:pick>/report.html",
        report.export_picks_report,
        name="picks-report",
    ),
    path("presets/", presets.show_presets, name="presets"),
    path("presets/<int:preset_id>/env/", presets.export, name="export-preset"),
    path("presets/<int:preset_id>/rename/", presets.rename, name="rename-preset"),
    path("presets/<int:preset_id>/delete/", presets.delete, name="delete-preset"),
    path("", include("dashboard.urls.own_models")),
    path("", include("dashboard.urls.connections")),
    path("", include("dashboard.urls.streaming")),
    path("", include("dashboard.urls.access")),
]
