"""The routes of every page and of the API."""

from django.contrib.auth.views import LogoutView
from django.urls import include, path

from dashboard.api import flows as api
from dashboard.api import langfuse
from dashboard.pages.compare import views as compare
from dashboard.pages.export import views as export
from dashboard.pages.help import views as manual
from dashboard.pages.home import views as home
from dashboard.pages.inspector import views as inspector
from dashboard.pages.installation import model_server, sources, tokenizers
from dashboard.pages.installation import views as installation
from dashboard.pages.model_run import views as model_run
from dashboard.pages.own_server import results as server_results
from dashboard.pages.own_server import starting as server_work
from dashboard.pages.presets import views as presets
from dashboard.pages.recommend import job_views as jobs
from dashboard.pages.recommend import views as recommend
from dashboard.pages.workbench import edits as flows
from dashboard.pages.workbench import following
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
    path("findings/", workbench.show_findings, name="findings"),
    path("proof/", workbench.show_proof, name="proof"),
    path("env/", export.export_env, name="export-env"),
    path("config/", export.export_config, name="export-config"),
    path("patch/", export.patch, name="patch"),
    path("stripped.json", export.export_stripped, name="stripped"),
    path("report.html", export.export_report, name="report"),
    path("report.md", export.export_markdown, name="markdown"),
    path("deployed/", sources.mark_deployed, name="deployed"),
    path("compare/", compare.show_comparison, name="compare"),
    path("compare.csv", compare.export_csv, name="compare-csv"),
    path("recommend/", recommend.show_recommendation, name="recommend"),
    path("run/", model_run.start_run, name="model-run"),
    path("count/", server_work.start_count, name="server-count"),
    path("try/", server_work.start_trial, name="server-trial"),
    path("preset/", presets.save, name="save-preset"),
    path("rename/", flows.rename, name="rename-flow"),
    path("delete/", flows.delete, name="delete-flow"),
    path("chains/<int:chain_id>/agent/", flows.change_agent, name="change-agent"),
    path("adopt/", flows.adopt_summary_size, name="adopt"),
    path("follow/", following.set_following, name="follow"),
    path("poll/", following.poll, name="poll"),
]

urlpatterns = [
    path("", home.show_home, name="home"),
    path("upload/", home.upload, name="upload"),
    path("sample/", home.load_sample, name="sample"),
    path("start/", home.start, name="start"),
    path("flows/selected/", home.open_selection, name="open-selection"),
    path("flows/<int:flow_id>/", include(flow_patterns)),
    path("jobs/<int:job_id>/", jobs.show_job, name="job"),
    path("jobs/<int:job_id>/cancel/", jobs.cancel, name="cancel-job"),
    path("jobs/<int:job_id>/server/", server_results.show_work, name="server-work"),
    path("jobs/<int:job_id>/correct/", server_results.correct, name="server-correct"),
    path("presets/", presets.show_presets, name="presets"),
    path("presets/<int:preset_id>/env/", presets.export, name="export-preset"),
    path("presets/<int:preset_id>/rename/", presets.rename, name="rename-preset"),
    path("presets/<int:preset_id>/delete/", presets.delete, name="delete-preset"),
    path("installation/", installation.show_installation, name="installation"),
    path("installation/answer/", sources.from_answer, name="installation-answer"),
    path("installation/files/", sources.from_files, name="installation-files"),
    path("installation/flow/", sources.from_flow, name="installation-flow"),
    path("installation/server/", model_server.ask_server, name="installation-server"),
    path("installation/accept/", sources.accept, name="installation-accept"),
    path("installation/offer/", sources.take_offer, name="installation-offer"),
    path("installation/yaml/", sources.say_it_has_a_yaml, name="installation-yaml"),
    path("installation/confirm/", installation.confirm, name="confirm-installation"),
    path("installation/forget/", installation.forget, name="forget-installation"),
    path("installation/another/", installation.add_another, name="add-installation"),
    path("installation/delete/", installation.delete, name="delete-installation"),
    path("tokenizers/", tokenizers.add_tokenizer, name="add-tokenizer"),
    path(
        "tokenizers/<int:tokenizer_id>/delete/",
        tokenizers.delete_tokenizer,
        name="delete-tokenizer",
    ),
    path("connections/", include("dashboard.pages.connections.urls")),
    path("stream/", include("dashboard.pages.stream.urls")),
    path("api/public/projects", langfuse.list_projects, name="langfuse-projects"),
    path("api/public/ingestion", langfuse.take_batch, name="langfuse-ingestion"),
    path("api/flows", api.list_flows, name="api-flows"),
    path("api/flows/<str:flow_key>", api.flow_resource, name="api-flow"),
    path(
        "api/flows/<str:flow_key>/chains/<str:chain_key>/messages",
        api.append_messages,
        name="api-messages",
    ),
    path("help/<path:name>", manual.show_help, name="help"),
    path("login/", LogIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
]
