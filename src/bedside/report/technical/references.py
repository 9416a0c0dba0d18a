"""The works that the methods may cite, by the name under which they are cited."""

REFERENCES = {
    "Vickers and Elkin 2006": (
        "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction models. "
        "Med Decis Making 2006;26:565-74."
    ),
    "Vickers and Cronin 2010": (
        "Vickers AJ, Cronin AM. Traditional statistical methods for evaluating prediction models are "
        "uninformative as to clinical value: towards a decision analytic framework. Semin Oncol "
        "2010;37:31-8."
    ),
    "Hankey et al. 1993": (
        "Hankey GJ, Slattery JM, Warlow CP. Can the long term outcome of individual patients with "
        "transient ischaemic attacks be predicted accurately? J Neurol Neurosurg Psychiatry "
        "1993;56:752-9."
    ),
    "McLernon et al. 2023": (
        "McLernon DJ, Giardiello D, Van Calster B, et al. Assessing performance and clinical usefulness "
        "in prediction models with survival outcomes: practical guidance for Cox proportional hazards "
        "models. Ann Intern Med 2023;176:105-14."
    ),
    "van Geloven et al. 2022": (
        "van Geloven N, Giardiello D, Bonneville EF, et al. Validation of prediction models in the "
        "presence of competing risks: a guide through modern methods. BMJ 2022;377:e069249."
    ),
    "Uno et al. 2011": (
        "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating overall "
        "adequacy of risk prediction procedures with censored survival data. Stat Med 2011;30:1105-17."
    ),
    "Debray et al. 2017": (
        "Debray TPA, Damen JAAG, Snell KIE, et al. A guide to systematic review and meta-analysis of "
        "prediction model performance. BMJ 2017;356:i6460."
    ),
    "Sadatsafavi et al. 2023": (
        "Sadatsafavi M, Lee TY, Wynants L, Vickers AJ, Gustafson P. Value-of-information analysis for "
        "external validation of risk prediction models. Med Decis Making 2023;43:564-75."
    ),
}
