"""What is worked out from stored flows, and kept only to save time."""

from django.db import models

from dashboard.models.flows import Chain, Flow


class DerivedValue(models.Model):
    """Something slow to work out from text: a chain's look-backs, or a message's tokens."""

    chain = models.ForeignKey(Chain, models.CASCADE, db_index=False)
    kind = models.CharField(max_length=40)
    digest = models.BigIntegerField()
    value = models.BinaryField()

    class Meta:
        db_table = "dashboard_reading"
        constraints = [models.UniqueConstraint("chain", "kind", "digest", name="one_reading")]


class StoredCalibration(models.Model):
    """What a flow's own record told, when it was last asked."""

    flow = models.OneToOneField(Flow, models.CASCADE, primary_key=True, related_name="+")
    stamp = models.CharField(max_length=32)  # of all that it was worked out from
    extent = models.PositiveBigIntegerField()  # the turns and single exchanges by then
    made = models.DateTimeField()
    value = models.BinaryField()
