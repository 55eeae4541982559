from django.contrib.auth.views import LogoutView
from django.urls import include, path

from dashboard.api import flows as api
from dashboard.api import langfuse
from dashboard.pages.compare import views as compare
from dashboard.pages.connections import views as connections
from dashboard.pages.home import start_views as start
from dashboard.pages.home import views as home
from dashboard.pages.inspector import views as inspector
from dashboard.pages.model_run import views as model_run
from dashboard.pages.own_models import views as own_models
from dashboard.pages.presets import views as presets
from dashboard.pages.recommend import job_views as jobs
from dashboard.pages.recommend import views as recommend
from dashboard.pages.report import views as report
from dashboard.pages.stream import views as stream
from dashboard.pages.workbench import edits as flows
from dashboard.pages.workbench import env, following, provider_config
from dashboard.pages.workbench import proof_views as proof
from dashboard.pages.workbench import views as workbench
from dashboard.web import errors
from dashboard.web.access import LogIn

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
    path("compare/env/", compare.export_env, name="compare-env"),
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
    path("models/", own_models.show_models, name="models"),
    path("models/read/", own_models.read_server, name="read-server"),
    path("models/new/", own_models.edit, name="new-model"),
    path("models/<int:model_id>/", own_models.edit, name="edit-model"),
    path("models/<int:model_id>/delete/", own_models.delete, name="delete-model"),
    path("tokenizers/", own_models.add_tokenizer, name="add-tokenizer"),
    path(
        "tokenizers/<int:tokenizer_id>/delete/",
        own_models.delete_tokenizer,
        name="delete-tokenizer",
    ),
    path("connections/", connections.connect, name="connect"),
    path("connections/<int:connection_id>/", connections.list_flows, name="connection"),
    path(
        "connections/<int:connection_id>/flows/<int:pentagi_id>/",
        connections.import_flow,
        name="import-flow",
    ),
    path("connections/<int:connection_id>/forget/", connections.forget, name="forget-connection"),
    path("stream/", stream.show_stream, name="stream"),
    path("stream/tokens/<int:token_id>/revoke/", stream.revoke, name="revoke-token"),
    path("stream/tokens/<int:token_id>/arrival/", stream.show_arrival, name="arrival"),
    path("stream/retention/", stream.set_retention, name="retention"),
    path("api/public/projects", langfuse.list_projects, name="langfuse-projects"),
    path("api/public/ingestion", langfuse.take_batch, name="langfuse-ingestion"),
    path("api/flows", api.list_flows, name="api-flows"),
    path("api/flows/<str:flow_key>", api.flow_resource, name="api-flow"),
    path(
        "api/flows/<str:flow_key>/chains/<str:chain_key>/messages",
        api.append_messages,
        name="api-messages",
    ),
    path("login/", LogIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
]
